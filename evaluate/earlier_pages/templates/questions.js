// The way down from a score: by group and period, to the questions, to what each entry said.
const unpacked = new WeakMap();

function unpack(sheet) {
  if (!unpacked.has(sheet)) {
    const numbers = (text) => text.split(",").map((each) => (each ? Number(each) : undefined));
    const values = Object.fromEntries(Object.entries(sheet.values).map(([name, text]) => [name, numbers(text)]));
    unpacked.set(sheet, { said: sheet.said.split("\n"), values, credits: sheet.credits });
  }
  return unpacked.get(sheet);
}

// Each question once. `places` says where it stands in each scope that has it.
function questionsOf(standings) {
  const questions = new Map();
  for (const scope of Object.keys(standings.boards)) {
    data.questions[`${standings.task} ${scope}`].forEach(([id, group, period, text, answer, headings], place) => {
      if (!questions.has(id)) questions.set(id, { id, group, period, text, answer, headings, places: [] });
      questions.get(id).places.push([scope, place]);
    });
  }
  return [...questions.values()];
}

// Gives a function that says what one row of the standings said and scored on a question.
function replies(standings, row, metric) {
  const sheets = new Map(Object.entries(standings.boards).map(([scope, board]) =>
    [scope, data.sheets[board]?.find((each) => each.name === row.name)]));
  const worst = metric === standings.metrics[0][0] && Number.isFinite(Number(standings.worst)) ? Number(standings.worst) : undefined;
  return (question) => {
    for (const [scope, place] of question.places) {
      if (row.forfeited.includes(scope)) return { said: [], lack: "forfeited", value: worst, credits: [] };
      if (!sheets.get(scope)) continue;
      const { said, values, credits } = unpack(sheets.get(scope));
      return {
        said: said[place] ? said[place].split("\t") : [],
        lack: "no $noun",
        value: values[metric]?.[place],
        credits: credits.filter(([id]) => id === question.id),
      };
    }
    return { said: [], lack: "did not enter", credits: [] };
  };
}

function saidCell(text, credits) {
  const matches = credits.map(([, idea, paper, title]) =>
    make("li", {}, make("b", {}, "Matched: "), `${title ?? "a paper"} (${paper})`, make("small", {}, `for the idea: ${idea}`)));
  return make("td", { class: "words" }, text, matches.length > 0 && make("ul", {}, matches));
}

function choice(label, key, options, view) {
  const select = make("select", { id: `choose-${key}` }, options.map(([value, text]) => make("option", { value }, text)));
  select.value = view[key];
  select.addEventListener("change", () => { location.hash = address({ ...view, [key]: select.value }); });
  return make("label", {}, `${label} `, select);
}

function breakdown(view, questions, reply, metric, isLoss) {
  const keys = (key) => [...new Set(questions.map((each) => each[key]))].filter(Boolean).sort();
  const [groups, periods] = [keys("group"), keys("period")].map((each) => (each.length > 1 ? each : []));
  if (!groups.length && !periods.length) return null;
  const cells = new Map(), keyOf = (...parts) => JSON.stringify(parts);
  for (const question of questions) {
    const { value } = reply(question), { group, period } = question;
    if (value === undefined) continue;
    for (const key of new Set([keyOf("", ""), keyOf(group, ""), keyOf("", period), keyOf(group, period)])) {
      (cells.get(key) ?? cells.set(key, []).get(key)).push(value);
    }
  }
  const means = [...cells.values()].map(mean).filter(Number.isFinite).sort((a, b) => a - b);
  const cell = (group, period) => {
    const values = cells.get(keyOf(group, period));
    if (!values) return "";
    const place = (mean(values) - means[0]) / (means.at(-1) - means[0]);
    const good = Number.isFinite(place) ? (isLoss ? 1 - place : place) : 0;
    const isCurrent = (view.group ?? "") === group && (view.period ?? "") === period;
    return make("td", { style: `--good:${good}`, title: counted(values.length, "question") },
      link({ ...view, group, period }, figure(mean(values)), isCurrent));
  };
  const by = [groups.length && data.nouns.group, periods.length && data.nouns.period].filter(Boolean).join(" and ");
  const title = `${metric.name} by ${by}`;
  return [
    make("h3", {}, title, " ", make("span", {}, "A stronger tint is better. Choose a figure to list its questions.")),
    table(title, [capital(data.nouns.group), "All", ...periods], ["", ...groups],
      (group) => [group || "All", ...["", ...periods].map((period) => cell(group, period))], "grid"),
  ];
}

function entryView(view, standings, questions, [name, metric, isLoss]) {
  const row = standings.rows.find((each) => each.name === view.entry);
  const reply = replies(standings, row, name);
  const listed = questions.filter((each) => ["group", "period"].every((key) => !view[key] || each[key] === view[key]));
  const cells = (question) => {
    const { said, lack, value, credits } = reply(question);
    const parts = said.map((each, place) => (said.length > 1 ? `${question.headings[place]}: ${each}` : each));
    const text = said.length === 1 && said[0].length < 12 ? `${question.headings[0]}: ${said[0]}` : parts.join(", ");
    return [link({ ...view, question: question.id }, question.text), make("td", { class: "words" }, question.answer),
      saidCell(text || lack, credits), figure(value)];
  };
  const filter = [view.group, view.period].filter(Boolean).join(", ");
  const headings = ["Question", { text: "Answer", kind: "words" }, { text: `${row.name} said`, kind: "words" }, metric.name];
  const rivals = [...new Set([row, standings.rows[0]])];
  const boards = Object.values(standings.boards);
  const own = boards.length === 1 ? data.sheets[boards[0]].filter((each) => each.name === row.name) : [];
  return [
    breakdown(view, questions, reply, metric, isLoss),
    make("h3", { id: "listed" }, counted(listed.length, "question"), filter && ` in ${filter}`),
    table("Questions", headings, listed, cells, "list"),
    make("div", { class: "charts" }, courseChart(standings, rivals), calibrationChart(own)),
  ];
}

function questionView(view, standings, question, [name, metric]) {
  const cells = (row) => {
    const { said, lack, value, credits } = replies(standings, row, name)(question);
    const parts = question.headings.map((_, place) => said[place] ?? (place ? "" : lack));
    return [link({ ...view, entry: row.name, question: "" }, row.name), ...(parts.length > 1 ? parts : [saidCell(parts[0], credits)]), figure(value)];
  };
  const headings = question.headings.map((text) => ({ text, kind: question.headings.length > 1 ? undefined : "words" }));
  return [
    make("h3", { id: "asked" }, question.text),
    make("p", { class: "verdict" }, `Answer: ${question.answer}`),
    make("p", { class: "quiet" }, "Its id is ", make("code", {}, question.id), "."),
    table("What each entry said", ["Entry", ...headings, metric.name], standings.rows, cells),
  ];
}

function explore(wanted) {
  const standings = data.tables[wanted.table], questions = questionsOf(standings);
  const row = standings.rows.find((each) => each.name === wanted.entry) ?? standings.rows[0];
  const metric = standings.metrics.find(([name]) => name === wanted.metric) ?? standings.metrics[0];
  const view = { ...wanted, entry: row.name, metric: metric[0] };
  const question = questions.find((each) => each.id === view.question);
  const article = all("[data-table]").find((each) => each.dataset.table === view.table);
  const home = { task: standings.task, scope: "main" in article.dataset ? "" : article.dataset.scope };
  const isPooled = wanted.metric && wanted.metric !== metric[0];
  return [
    make("p", {}, link(home, "Standings"), " › ", question ? [link({ ...view, question: "" }, row.name), " › one question"] : row.name),
    make("h2", {}, standings.title),
    make("div", { class: "choices" },
      !question && choice("Entry", "entry", standings.rows.map(({ name }) => [name, name]), view),
      choice("Score", "metric", standings.metrics.map(([name, term]) => [name, term.name]), view)),
    make("p", { class: "quiet" }, isPooled && "The score that you chose is not kept question by question, so this is the one that ranks. ",
      `${metric[1].name}: ${metric[1].meaning} ${metric[2] ? "Lower" : "Higher"} is better.`),
    question ? questionView(view, standings, question, metric) : entryView(view, standings, questions, metric),
  ].flat(2).filter(Boolean);
}
