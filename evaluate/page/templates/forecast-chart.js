// What happened as a curve, with an entry's medians and bands on it.
function forecastChart({ view, table, questions, sheet, rivalSheet }) {
  if (!table.bands) return null;
  const series = oneSeries(view, table, questions, sheet);
  const observed = [...new Map(series.questions.map((each) => [each.dayPlace, each])).values()].sort(byDay);
  const wanted = series.questions.filter((each) => isChosen(view, each));
  const { fans, areAll } = fansOf(table, wanted, sheet);
  if (!fans) return null;

  const xOf = dayScale(observed);
  const runsOf = (own) => fans.flatMap((fan) => unbroken(fan, (each) => !Number.isNaN(own.edges[0][each.place])));
  const lineOf = (own, look) => ({
    name: own.row.name,
    look,
    runs: runsOf(own).map((run) => run.map((each) =>
      ({ x: xOf(each), y: own.edges[0][each.place], where: each.day, text: rangeInWords(table, own, each) }))),
  });
  const look = soleLook(sheet.row);
  const bands = table.bands.map((level, place) => ({
    name: `${percent(level)} interval`,
    colour: look.colour,
    opacity: 0.2,
    shownOpacity: 0.2 * (table.bands.length - place),
    runs: runsOf(sheet).map((run) => run.map((each) =>
      ({ x: xOf(each), low: sheet.edges[1 + 2 * place][each.place], high: sheet.edges[2 + 2 * place][each.place] }))),
  }));
  const outcomes = observed.map((each) => ({ x: xOf(each), y: each.number, where: each.day, text: exactly(each.number) }));
  const own = lineOf(sheet, look);
  const lines = [own, rivalSheet?.edges && lineOf(rivalSheet, RIVAL), { name: "What happened", look: OBSERVED, runs: [outcomes] }].filter(Boolean);
  const { range, isCut } = rangeOf(outcomes, lines, bands);

  const notes = [
    table.unit && `The unit is ${table.unit}.`,
    own.runs.length ? table.bands.length && "An entry's line is its median." : `${sheet.row.name} made no forecast of these.`,
    !areAll && `Only some ${table.rounds.noun}s are drawn, so that none overlap. Choose one above for any other.`,
    isCut && "Values far beyond the outcomes are cut at the edge.",
  ];
  return lineChart({
    title: ["Forecasts against what happened", ...series.names].join(" · "),
    about: notes.filter(Boolean).join(" "),
    kind: "wide",
    height: 340,
    across: observed.map((each) => [xOf(each), each.day]),
    range,
    lines,
    bands,
  });
}

const byDay = (one, other) => one.dayPlace - other.dayPlace;

// The questions of one place, and of one of anything else that tells curves apart. Unless the reader
// chose, that is the one with the largest outcomes, which is often the whole country.
function oneSeries(view, table, questions, sheet) {
  let kept = questions.filter((each) => each.day && !Number.isNaN(each.number));
  const names = [];
  for (const facet of table.facets.filter((each) => each.role === "group" || each.role === "detail")) {
    const chosen = view[`in-${facet.key}`];
    if (!chosen && facet.role === "detail" && hasOneOutcomeADay(kept)) continue;
    const sizes = [...groupedBy(kept, (each) => each.facets.get(facet))].map(([value, own]) =>
      [value, total(own.map((each) => (Number.isNaN(sheet.edges[0][each.place]) ? 0 : 1 + Math.abs(each.number))))]);
    const value = chosen ?? sizes.sort((one, other) => other[1] - one[1])[0]?.[0];
    kept = kept.filter((each) => each.facets.get(facet) === value);
    if (value) names.push(`${facet.noun} ${value}`);
  }
  return { questions: hasOneOutcomeADay(kept) ? kept : [], names };
}

const hasOneOutcomeADay = (questions) =>
  [...groupedBy(questions, (each) => each.day).values()].every((own) => own.every((each) => each.number === own[0].number));
const hasEachDayOnce = (questions) => new Set(questions.map((each) => each.day)).size === questions.length;

// One list of questions for each line to draw: those of one horizon, or of each round that overlaps no other.
function fansOf(table, questions, sheet) {
  const horizon = table.facets.find((each) => each.role === "horizon");
  const isOneLine = !table.rounds || groupedBy(questions, (each) => each.facets.get(horizon)).size === 1;
  const areAll = hasEachDayOnce(questions);
  if (isOneLine && areAll) return { fans: [[...questions].sort(byDay)], areAll };
  const rounds = groupedBy(questions, (each) => each.facets.get(table.rounds));
  const fans = [];
  for (const round of table.rounds?.values ?? []) {
    const fan = rounds.get(round)?.sort(byDay) ?? [];
    if (!hasEachDayOnce(fan)) return {};
    const isGiven = fan.some((each) => !Number.isNaN(sheet.edges[0][each.place]));
    if (isGiven && (areAll || !fans.length || byDay(fan[0], fans.at(-1).at(-1)) > 0)) fans.push(fan);
  }
  return table.rounds ? { fans, areAll } : {};
}

// The stretches of a list in which every item is there.
function unbroken(items, isThere) {
  const runs = [[]];
  for (const item of items) {
    if (isThere(item)) runs.at(-1).push(item);
    else runs.push([]);
  }
  return runs.filter((run) => run.length);
}

// Dates lie as far apart as they are, and other names evenly.
function dayScale(observed) {
  const areDates = observed.every((each) => /^\d{4}-\d\d-\d\d$/.test(each.day) && !Number.isNaN(Date.parse(each.day)));
  const rise = observed.every((each, place) => !place || observed[place - 1].day < each.day);
  return (question) => (areDates && rise ? Date.parse(question.day) : question.dayPlace);
}

// One wild band must not flatten the curve.
function rangeOf(outcomes, lines, bands) {
  const seen = outcomes.map((each) => each.y);
  const room = 2 * Math.max(most(seen) - least(seen), most(seen.map(Math.abs))) || Infinity;
  const values = [...lines.flatMap((line) => line.runs.flat().map((each) => each.y)),
    ...bands.flatMap((band) => band.runs.flat().flatMap((each) => [each.low, each.high]))];
  const range = [Math.max(least(values), least(seen) - room), Math.min(most(values), most(seen) + room)];
  return { range, isCut: least(values) < range[0] || most(values) > range[1] };
}

function rangeInWords(table, sheet, question) {
  const values = sheet.edges.map((row) => row[question.place]);
  const [middle, ...ends] = values.map((each) => amount(each, most(values) - least(values)));
  const intervals = table.bands.map((level, place) => `${percent(level)}: ${ends[2 * place]} to ${ends[2 * place + 1]}`);
  return intervals.length ? `${middle} (${intervals.join("; ")})` : middle;
}
