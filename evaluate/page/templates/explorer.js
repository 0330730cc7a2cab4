// What the views behind the standings share: whose they are, and of which questions.
const explorer = document.getElementById("explorer");

async function explore(view, article) {
  const table = await loadTable(view.table);
  const kind = view.question ? "question" : view.view ?? "entry";
  const views = new Map([["entry", entryView], ["question", questionView], ["compare", compareView], ["calibration", calibrationView]]);
  const row = view.entry ? table.rows.find((each) => each.name === view.entry) : table.rows.find((each) => each.name !== table.baseline) ?? table.rows[0];
  const rival = rivalOf(view, table, row);
  const metrics = table.metrics.filter((each) => kind !== "compare" || hasWinner(each));
  const metric = metrics.find((each) => each.key === view.metric) ?? metrics[0];
  const unknown = [
    !views.has(kind) && `view “${kind}”`,
    !row && `entry “${view.entry}”`,
    rival === undefined && `entry “${view.rival ?? "guess"}”`,
    ...filtersOf(view).map(([key, value]) =>
      !table.facets.some((each) => each.key === key && each.values.includes(value)) && `${key} “${value}”`),
  ].filter(Boolean);
  const top = [tabsOf(article, kind), make("h2", {}, table.title)];
  if (unknown.length) {
    const afresh = make("a", { href: address({ table: table.id }) }, "start afresh");
    return [top, make("p", { class: "warning" }, `This table has no ${unknown.join(" and no ")}. Choose another, or `, afresh, "."),
      make("div", { class: "choices" }, entryChoices(table, row, rival))];
  }
  const isOwnMetric = !view.metric || view.metric === metric.key || kind === "calibration";
  return [
    top,
    kind !== "question" && make("div", { class: "choices" },
      entryChoices(table, row, rival),
      kind !== "calibration" && [
        metrics.length > 1 && choice("score", "choose-metric", metrics.map((each) => [each.key, each.name]), metric.key, (key) => ({ metric: key })),
        table.facets.map((facet) => choice(facet.noun, `choose-in-${facet.key}`, [["", "All"], ...facet.values.map((each) => [each, each])],
          view[`in-${facet.key}`], (value) => ({ [`in-${facet.key}`]: value, rows: "" })))]),
    !isOwnMetric && make("p", { class: "notice" }, `This view cannot show the score “${view.metric}”, so it shows ${metric.name}.`),
    await views.get(kind)({ view, table, row, rival, metric, column: table.metrics.indexOf(metric) }),
  ];
}

const hasWinner = (metric) => ["lowest", "highest"].includes(metric.best);

// Unless the reader chose: the baseline, the guess, or the best other entry. Null if there is none.
function rivalOf(view, table, row) {
  if (view.rival) return table.rows.find((each) => each.name === view.rival);
  if (view.guess) return table.guess ?? undefined;
  const others = table.rows.filter((each) => each !== row);
  return others.find((each) => each.name === table.baseline) ?? table.guess ?? others[0] ?? null;
}

function entryChoices(table, row, rival) {
  const option = (each, place) => [place, each.name === table.baseline ? `${each.name} (baseline)` : each.name];
  const rivals = [...table.rows, table.guess].filter(Boolean);
  const toRival = (place) => (rivals[place].isGuess ? { rival: "", guess: "1" } : { rival: rivals[place].name, guess: "" });
  return [
    choice(settings.noun === "answer" ? "model" : "entry", "choose-entry", table.rows.map(option), table.rows.indexOf(row), (place) => ({ entry: table.rows[place].name })),
    rivals.length > 1 && choice("against", "choose-rival", rivals.map(option), rivals.indexOf(rival), toRival),
  ];
}

function tabsOf(article, kind) {
  const tabs = article.querySelector(".views").cloneNode(true);
  for (const tab of tabs.children) {
    const { view } = tab.dataset;
    tab.setAttribute("aria-current", view === kind);
    if (view !== "standings") tab.dataset.changes = JSON.stringify({ view: view === "entry" ? "" : view, question: "" });
  }
  return tabs;
}

const filtersOf = (view) => Object.entries(view).filter(([key]) => key.startsWith("in-")).map(([key, value]) => [key.slice(3), value]);
const isChosen = (view, question) => [...question.facets].every(([facet, value]) => [undefined, value].includes(view[`in-${facet.key}`]));

// Such as "12 questions in place US, horizon 0".
function extentOf(view, table, count) {
  const chosen = table.facets.filter((each) => view[`in-${each.key}`]).map((each) => `${each.noun} ${view[`in-${each.key}`]}`);
  return counted(count, "question") + (chosen.length ? ` in ${chosen.join(", ")}` : "");
}

function groupedBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// The score of each of `series` over time, and by place, subject and the like. A series has a name,
// a look, and `values` in the order of all the questions.
function breakdowns(view, table, questions, metric, series) {
  const meanOf = (own, { values }) => mean(own.map((each) => values[each.place]).filter((each) => !Number.isNaN(each)));
  return table.facets.filter((facet) => !view[`in-${facet.key}`] && facet.values.length > 1).map((facet) => {
    const parts = groupedBy(questions, (each) => each.facets.get(facet));
    if (facet === table.rounds) {
      const lines = series.map((each) => ({ ...each, values: facet.values.map((value) => meanOf(parts.get(value) ?? [], each)) }));
      return courseChart(table, metric, lines);
    }
    const rows = facet.values.filter((value) => parts.has(value)).map((value) =>
      ({ label: link({ [`in-${facet.key}`]: value, rows: "" }, value), values: series.map((each) => meanOf(parts.get(value), each)) }));
    return rows.length > 0 && barChart(`${metric.name} by ${facet.noun}`, hintOf(metric), facet.noun, series, rows, metric.places);
  });
}

// What an entry said of one question, with the output that it was taken from and the papers that match.
function saidCell(table, sheet, question) {
  const { place, headings } = question;
  const isGiven = sheet.edges ? !Number.isNaN(sheet.edges[0][place]) : sheet.said?.[place];
  if (sheet.row.isGuess) return wordsCell("its usual guess");
  if (!isGiven) return wordsCell(make("em", {}, sheet.forfeited.has(place) ? "forfeited" : `no ${settings.noun}`));
  if (sheet.edges) return wordsCell(rangeInWords(table, sheet, question));
  const parts = sheet.said[place].split("\t");
  const matches = sheet.credits.filter(([id]) => id === question.id).map(([, idea, paper, title]) =>
    make("li", {}, make("b", {}, "Matched: "), `${title ?? "a paper"} (${paper})`, make("small", {}, `for the idea: ${idea}`)));
  const output = sheet.outputs?.[place];
  return wordsCell(
    sheet.isPlain ? parts[0] : parts.map((each, at) => `${headings[at]}: ${each}`).join(", "),
    output && make("blockquote", {}, output),
    matches.length > 0 && make("ul", {}, matches));
}

// The score of one question.
const scoreText = (value, metric) => (metric.key === "accuracy" && ["wrong", "right"][value]) || figure(value, metric.places);

const wordsHeading = (text) => ({ text, kind: "words" });
const answerHeading = () => wordsHeading(settings.noun === "answer" ? "Right answer" : "What happened");
const answerCell = (question) => wordsCell(Number.isNaN(question.number) || question.answer.includes(" ") ? question.answer : exactly(question.number));
const aboutMetric = (metric) => quiet(make("b", {}, metric.name), `: ${metric.meaning} `, hasWinner(metric) && hintOf(metric));
const withTags = (row) => row.tags.length > 0 && quiet(make("b", {}, row.name), tagsOf(row));
