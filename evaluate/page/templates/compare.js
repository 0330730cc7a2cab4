// Any two entries, on the questions that both have a score for.
async function compareView({ view, table: standings, row, rival, metric, column }) {
  if (!rival || rival === row) return make("p", { class: "notice" }, "Choose two different entries.");
  const [questions, ...sheets] = await Promise.all([loadQuestions(standings), loadSheet(standings, row), loadSheet(standings, rival)]);
  // On the score that ranks, a skipped question counts as it does in the standings.
  const [ours, theirs] = sheets.map((each) => (column ? each.values[column] : each.ranked));
  const shared = questions.filter((each) => isChosen(view, each) && !Number.isNaN(ours[each.place]) && !Number.isNaN(theirs[each.place]));
  if (!shared.length) return make("p", { class: "notice" }, "These two have no score on the same question here.");
  const gainOn = ({ place }) => (metric.best === "lowest" ? theirs[place] - ours[place] : ours[place] - theirs[place]);
  const gaps = shared.map((each) => ({ size: gainOn(each), group: each.group, time: each.time }));
  const lead = leadOf(gaps, { span: metric.span ?? Infinity, isBootstrap: settings.isBootstrap });

  const spell = (value) => figure(value, metric.places);
  const scores = [ours, theirs].map((values) => spell(mean(shared.map((each) => values[each.place]))));
  const wins = shared.filter((each) => gainOn(each) > ROUNDING).sort((one, other) => gainOn(other) - gainOn(one) || 0);
  const losses = shared.filter((each) => gainOn(each) < -ROUNDING).sort((one, other) => gainOn(one) - gainOn(other) || 0);
  const filled = shared.filter(({ place }) => sheets.some((each) => Number.isNaN(each.values[column][place]))).length;
  const differing = (winner, listed) => listed.length > 0 && [
    make("h3", {}, "Where ", called(winner), " did better ", make("span", {}, `${counted(listed.length, "question")}, the largest gap first`)),
    table("Questions", ["Question", answerHeading(), wordsHeading(row.name), wordsHeading(rival.name)], listed, (question) => [
      link({ question: question.id }, question.text),
      answerCell(question),
      ...[ours, theirs].map((values, side) =>
        fill(saidCell(standings, sheets[side], question), {}, [make("small", {}, `${metric.name}: ${scoreText(values[question.place], metric)}`)])),
    ], growthOf(view, winner === row ? "wins" : "losses")),
  ];
  const series = [{ name: row.name, look: soleLook(row), values: ours }, { name: rival.name, look: RIVAL, values: theirs }];
  return [
    make("p", { class: "verdict", id: "comparison" }, comparisonOf(row, rival, lead)),
    make("p", { id: "gap" }, `On ${extentOf(view, standings, shared.length)}, their ${metric.name} is ${scores[0]} and ${scores[1]}. `,
      differenceInWords(row, lead, metric.places), ` The first did better on ${whole(wins.length)}, and the second on ${whole(losses.length)}.`),
    [row, rival].map(withTags),
    filled > 0 && quiet(`${counted(filled, "question")} that one of them skipped count as they do in the standings.`),
    quiet(lead.groups < FEWEST_GROUPS
      ? `With only ${counted(lead.groups, settings.groupNoun)}, no difference can be told from luck; that takes at least ${FEWEST_GROUPS}.`
      : "This is one test, of this pair alone. Among many pairs or parts, about one in twenty that are equal will look clear."),
    aboutMetric(metric),
    make("div", { class: "charts" }, breakdowns(view, standings, shared, metric, series)),
    differing(row, wins),
    differing(rival, losses),
  ];
}

const called = (row) => (row.isGuess ? row.name : make("b", {}, `“${row.name}”`));
const growthOf = (view, key) => ({ kind: "list", length: Number(view[key]) > 0 ? Number(view[key]) : 5, onGrow: (rows) => note({ [key]: rows }) });

function comparisonOf(row, rival, { difference, isClear }) {
  const [one, other] = [row, rival].map(called);
  if (!row.showsSkill || !rival.showsSkill) return "These scores show no skill, so neither is called better: an entry saw the answers, or judged itself.";
  if (Number.isNaN(difference)) return [one, " and ", other, " cannot be compared: both have an infinite loss."];
  if (isClear) return [one, ` is ${difference > 0 ? "better" : "worse"} than `, other, ", beyond luck."];
  if (Math.abs(difference) <= ROUNDING / 100) return [one, " and ", other, " score the same."];
  return [one, ` is ${difference > 0 ? "ahead of" : "behind"} `, other, ", but that may be luck."];
}

function differenceInWords(row, { difference, interval }, usual) {
  if (Number.isNaN(difference)) return "";
  // A small difference gets the places that it needs to show at all.
  const size = Math.abs(difference);
  const places = size > ROUNDING && size < 10 ** -usual / 2 ? Math.min(-Math.floor(Math.log10(size)), 12) : usual;
  const range = interval ? `, with a 95% interval from ${figure(interval[0], places)} to ${figure(interval[1], places)}` : "";
  return [`The difference is ${difference > ROUNDING / 100 ? "+" : ""}${figure(difference, places)}${range}, where plus favours `, called(row), "."];
}
