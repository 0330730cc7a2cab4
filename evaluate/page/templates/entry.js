// One entry, its calibration, and one question.
async function entryView({ view, table, row, rival, metric, column }) {
  const [questions, sheet, rivalSheet] = await Promise.all([loadQuestions(table), loadSheet(table, row), rival && loadSheet(table, rival)]);
  const chosen = questions.filter((each) => isChosen(view, each));
  const values = sheet.values[column];
  const series = [{ ...row, look: soleLook(row), values }];
  if (rival) {
    // A question that only the rival answered would make it look better or worse than it is.
    const shared = rivalSheet.values[column].map((value, place) => (Number.isNaN(values[place]) ? NaN : value));
    series.push({ ...rival, look: RIVAL, values: shared });
  }
  const charts = [
    forecastChart({ view, table, questions, sheet, rivalSheet }),
    ...breakdowns(view, table, chosen.filter((each) => !Number.isNaN(values[each.place])), metric, series),
    !filtersOf(view).length && calibrationChart(table, series),
  ].filter(Boolean);
  return [
    withTags(row),
    make("div", { class: "charts" }, charts.length ? charts : totalsChart(chosen, metric, series)),
    questionList(view, table, chosen, sheet, metric, values),
  ];
}

function totalsChart(questions, metric, series) {
  const rows = series.map(({ name, values }) =>
    ({ label: name, values: [mean(questions.map((each) => values[each.place]).filter((each) => !Number.isNaN(each)))] }));
  return barChart(metric.name, hintOf(metric), "entry", [{ name: metric.name, look: series[0].look }], rows, metric.places);
}

function questionList(view, standings, questions, sheet, metric, values) {
  const scored = questions.filter((each) => !Number.isNaN(values[each.place]));
  const lossOf = (question) => (metric.best === "lowest" ? 1 : -1) * values[question.place];
  const sign = new Map([["best", 1], ["worst", -1]]).get(view.first);
  const listed = sign ? scored.sort((one, other) => sign * (lossOf(one) - lossOf(other)) || 0) : questions;
  const cells = (question) => [
    link({ question: question.id }, question.text),
    answerCell(question),
    saidCell(standings, sheet, question),
    scoreText(values[question.place], metric),
  ];
  const score = figure(mean(scored.map((each) => values[each.place])), metric.places);
  const basis = scored.length < questions.length ? `, on the ${whole(scored.length)} that have a score` : "";
  const average = scored.length > 0 && `${metric.name}: ${score}${basis}`;
  const [worst, best] = hasWinner(metric) ? ["Worst", "Best"] : ["Lowest", "Highest"];
  const orders = [["", "As asked"], ["worst", `${worst} first`], ["best", `${best} first`]];
  const headings = ["Question", answerHeading(), wordsHeading(`${sheet.row.name} said`), metric.name];
  const growth = { kind: "list", length: Number(view.rows) > 0 ? Number(view.rows) : 25, onGrow: (rows) => note({ rows }) };
  return [
    make("h3", { id: "listed" }, extentOf(view, standings, questions.length), " ", make("span", {}, average)),
    aboutMetric(metric),
    make("div", { class: "choices" }, choice("order", "choose-first", orders, view.first, (first) => ({ first, rows: "" }))),
    table("Questions", headings, listed, cells, growth),
  ];
}

function calibrationView({ table, row, rival }) {
  const lines = [{ ...row, look: soleLook(row) }, rival && { ...rival, look: RIVAL }].filter(Boolean);
  const chart = calibrationChart(table, lines, { showsTable: true });
  return [withTags(row), chart ?? quiet(`${row.name} gave no chances or intervals.`)];
}

// Every entry's file may be large, so they come a few at a time.
async function questionView({ view, table: standings, row, rival, metric, column }) {
  const FILES = 6;
  const questions = await loadQuestions(standings);
  const question = questions.find((each) => each.id === view.question);
  const back = make("p", {}, link({ question: "" }, view.view === "compare" ? "Back to the comparison" : `Back to ${row.name}`));
  if (!question) return [make("p", { class: "warning" }, `This table has no question “${view.question}”.`), back];
  const materials = await load(`${standings.id}-materials`);
  const [passage, options] = materials.distinct[materials.placeOf[question.place]];
  const files = Number(view.files) > 0 ? Number(view.files) : FILES;
  const rows = standings.rows.filter((each) => each.file[0] < files || each === row || each === rival);
  const sheets = await Promise.all(rows.map((each) => loadSheet(standings, each)));
  const cells = (sheet) => [
    [link({ entry: sheet.row.name, question: "" }, sheet.row.name), tagsOf(sheet.row)],
    saidCell(standings, sheet, question),
    scoreText(sheet.values[column][question.place], metric),
  ];
  const left = standings.rows.length - rows.length;
  return [
    back,
    make("h3", { id: "asked" }, question.text),
    [passage, options.join("\n")].map((text) => text && make("blockquote", { class: "material" }, text)),
    make("p", { class: "verdict" }, `${answerHeading().text}: ${question.answer}`),
    quiet("Its id is ", make("code", {}, question.id), "."),
    table("What each entry said", ["Entry", wordsHeading("Said"), metric.name], sheets, cells, { kind: "list", step: 1000 }),
    left > 0 && make("p", {}, fill(link({ files: String(4 * files) }, `Load more entries (${whole(left)} left)`), { id: "more-entries" }, [])),
    aboutMetric(metric),
  ];
}
