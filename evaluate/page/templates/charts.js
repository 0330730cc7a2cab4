// A line's look follows from one number, so that an entry looks the same in every chart.
const DASHES = ["none", "7 3", "2 3", "9 3 2 3"];
const MARKERS = [
  "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "M-3.5-3.5h7v7h-7z", "M0-5l4.5 8h-9z", "M0-5l5 5-5 5-5-5z",
  "M0 5l4.5-8h-9z", "M-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z", "M5 0l-8 4.5v-9z", "M-5 0l8 4.5v-9z",
];
const MOST_LINES = 8;
const RIVAL = { colour: "rival", dash: "5 4", marker: MARKERS[3] };
const OBSERVED = { colour: "observed", dash: "none", marker: MARKERS[0] };

function lookOf(number) {
  const turn = number + Math.floor(number / MOST_LINES);
  return { colour: `c${number % MOST_LINES}`, dash: DASHES[turn % DASHES.length], marker: MARKERS[turn % MARKERS.length] };
}

// Beside just its rival, an entry needs no dashes.
const soleLook = (row) => ({ ...lookOf(row.look), dash: "none" });

// Each of `runs` is a list of places that one unbroken line joins.
function stroke(look, runs, marked = runs.flat()) {
  const size = marked.length > 12 ? 0.65 : 1;
  return draw("g", { class: look.colour },
    runs.map((run) => draw("polyline", { class: "line", points: run.join(" "), "stroke-dasharray": look.dash })),
    marked.map((at) => draw("path", { class: "point", d: look.marker, transform: `translate(${at}) scale(${size})` })));
}

function roundTicks(low, high) {
  if (high - low <= 1e-9 * Math.abs(high)) [low, high] = [low - Math.abs(low) / 2 - 0.5, high + Math.abs(high) / 2 + 0.5];
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = [1, 2, 5, 10].map((each) => each * power).find((each) => (high - low) / each <= 5);
  const first = Math.floor(low / step + 1e-9);
  const count = Math.ceil(high / step - 1e-9) - first + 1;
  return Array.from({ length: count }, (_, place) => Number(((first + place) * step).toPrecision(12)));
}

// From a chart's values to pixels.
function scalesOf(chart, points, width) {
  const TOP = 10;
  const BOTTOM = 26;
  const height = chart.height ?? 240;
  const ticks = roundTicks(...(chart.range ?? [least, most].map((end) => end(points.map((each) => each.y)))));
  const labels = ticks.map(chart.isSquare ? percent : exactly);
  const left = 14 + 7 * most(labels.map((each) => each.length));
  const widest = 7 * most(chart.across.map(([, text]) => text.length));
  const inset = Math.min(widest / 2, 45) + 2;
  const start = Math.max(left + 8, inset);
  const from = chart.across[0][0];
  const to = chart.across.at(-1)[0];
  const share = (value) => Math.max(0, Math.min(1, (value - ticks[0]) / (ticks.at(-1) - ticks[0])));
  const x = (value) => start + ((value - from) / (to - from)) * (width - start - inset);
  const y = (value) => height - BOTTOM - share(value) * (height - TOP - BOTTOM);
  return { height, ticks, labels, left, widest, x, y };
}

function axes(chart, width, { height, ticks, labels, left, widest, x, y }) {
  const roomy = [];
  for (const tick of chart.across) {
    if (!roomy.length || x(tick[0]) - x(roomy.at(-1)[0]) >= widest + 12) roomy.push(tick);
  }
  return [
    ticks.map((tick, place) => [
      draw("line", { class: "rule", x1: left, x2: width, y1: y(tick), y2: y(tick) }),
      draw("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, labels[place])]),
    roomy.map(([value, text]) => draw("text", { x: x(value), y: height - 6, "text-anchor": "middle" }, text)),
    chart.isSquare && draw("line", { class: "ideal", x1: x(0), y1: y(0), x2: x(1), y2: y(1) }),
  ];
}

// A run of one point has no width of its own, so it becomes a bar.
function area(band, { x, y }) {
  return band.runs.map((run) => {
    const columns = run.length > 1 ? run.map((each) => [x(each.x), each]) : [-4, 4].map((side) => [x(run[0].x) + side, run[0]]);
    const outline = [...columns.map(([at, each]) => [at, y(each.high)]), ...columns.reverse().map(([at, each]) => [at, y(each.low)])];
    return draw("polygon", { class: `band ${band.colour}`, "fill-opacity": band.opacity, points: outline.join(" ") });
  });
}

// Draws at the true width, so that its text stays readable on a phone.
function plot(chart, points, width, readout) {
  const scales = scalesOf(chart, points, width);
  const { x, y } = scales;
  const ring = draw("circle", { class: "ring", r: 0 });
  const svg = draw("svg", { width, height: scales.height, role: "img", tabindex: 0, "aria-label": `${chart.title}. ${chart.about}` },
    axes(chart, width, scales),
    (chart.bands ?? []).map((band) => area(band, scales)),
    chart.lines.map((line) => stroke(line.look, line.runs.map((run) => run.map((point) => [x(point.x), y(point.y)])))),
    ring);
  let current = -1;
  const read = (place) => {
    const point = points[current = place];
    const names = new Set(points.filter((each) => each.x === point.x && each.text === point.text).map((each) => each.name));
    fill(ring, { cx: x(point.x), cy: y(point.y), r: 8 }, []);
    refill(readout, make("b", {}, [...names].join(", ")), `, ${point.where}: ${point.text}`);
  };
  const readNearest = (event) => {
    const box = svg.getBoundingClientRect();
    const distances = points.map((each) => Math.hypot(x(each.x) + box.left - event.clientX, y(each.y) + box.top - event.clientY));
    read(distances.indexOf(least(distances)));
  };
  svg.addEventListener("pointermove", readNearest);
  svg.addEventListener("pointerdown", readNearest);
  svg.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step && !event.altKey) read(Math.max(0, Math.min(current + step, points.length - 1)));
  });
  return svg;
}

function legendOf(chart) {
  const key = (picture, name) => make("li", {}, draw("svg", { width: 36, height: 12, "aria-hidden": true }, picture), name);
  const swatch = (band) => draw("rect", { class: `band ${band.colour}`, "fill-opacity": band.shownOpacity, width: 36, height: 12 });
  return make("ul", { class: "legend" },
    chart.lines.map((line) => key(stroke(line.look, [[[0, 6], [36, 6]]], [[18, 6]]), line.name)),
    (chart.bands ?? []).map((band) => key(swatch(band), band.name)));
}

// `across` has the value and label of each tick. A line has `runs` of points, and a point has x, y,
// and `where` and `text` in words.
function lineChart(chart) {
  chart.lines = chart.lines.filter((line) => line.runs.flat().length);
  if (!chart.lines.length || chart.across.length < 2) return null;
  const points = chart.lines.flatMap((line) => line.runs.flat().map((point) => ({ ...point, name: line.name })));
  const frame = make("div", { style: `height:${chart.height ?? 240}px` });
  const readout = make("p", { class: "readout", "aria-live": "polite" }, "For a value, point at the chart, tap it, or use the arrow keys.");
  let drawn = 0;
  new ResizeObserver(() => requestAnimationFrame(() => {
    if (frame.clientWidth && frame.clientWidth !== drawn) refill(frame, plot(chart, points, drawn = frame.clientWidth, readout));
  })).observe(frame);
  const values = make("details", { open: chart.showsTable || undefined }, make("summary", {}, "The same as a table"),
    table(chart.title, ["Line", "At", "Value"], points, (each) => [each.name, each.where, each.text]));
  return make("figure", { class: chart.kind }, make("figcaption", {}, make("b", {}, chart.title), chart.about), frame, legendOf(chart), readout, values);
}

// Each of `lines` has one of its `values` for each of the `steps`.
function stepChart(title, about, steps, lines, spell) {
  const pointsOf = (values) => steps
    .map((where, x) => ({ x, y: values[x] ?? NaN, where }))
    .filter((point) => Number.isFinite(point.y))
    .map((point) => ({ ...point, text: spell(point.y) }));
  const across = steps.map((step, place) => [place, step]);
  const infinite = lines.flatMap(({ name, values }) =>
    steps.filter((_, x) => Math.abs(values[x]) === Infinity).map((where) => `${name} in ${where}`));
  if (infinite.length > 5) infinite.push(`and ${infinite.splice(4).length} more`);
  if (infinite.length) about += ` Infinite, and so not drawn: ${infinite.join("; ")}.`;
  return lineChart({ title, about, across, lines: lines.map((line) => ({ ...line, runs: [pointsOf(line.values)] })) });
}

function courseChart(table, metric, lines, whose = "") {
  if (!table.rounds) return null;
  const about = `${metric.name} in each ${table.rounds.noun}${whose}. ${hintOf(metric)}`;
  return stepChart("Over time", about, table.rounds.values, lines, (value) => figure(value, metric.places));
}

function hintOf(metric) {
  return { lowest: "Lower is better.", highest: "Higher is better.", none: "" }[metric.best] ?? `${metric.best} is ideal.`;
}

// `lines` are rows of the table, each with its look.
function calibrationChart(table, lines, { whose = "", showsTable = false } = {}) {
  const words = table.bands ? {
    title: "Do the intervals hold the outcome as often as they claim?",
    about: `How often the outcome fell inside (up), by the interval's level (across)${whose}. Below the dotted diagonal, intervals are too narrow.`,
    where: (level) => `${percent(level)} interval`,
    text: (share, count) => `held ${figure(share, 3)} of ${counted(count, "outcome")}`,
  } : {
    title: "Do the chances come true?",
    about: `How often things came true (up), by the chance given (across)${whose}. The dotted diagonal is ideal.`,
    where: (chance) => `said ${percent(chance)}`,
    text: (share, count) => `${percent(share)} of ${whole(count)} came true`,
  };
  const pointOf = ([x, y, count]) => ({ x, y, where: words.where(x), text: words.text(y, count) });
  return lineChart({
    title: words.title,
    about: words.about,
    showsTable,
    isSquare: true,
    range: [0, 1],
    height: 300,
    across: roundTicks(0, 1).map((tick) => [tick, percent(tick)]),
    lines: lines.map(({ name, look, calibration }) => ({ name, look, runs: [calibration.map(pointOf)] })),
  });
}

// Each of `rows` has a `label`, and one of its `values` for each of the `series`.
function barChart(title, about, noun, series, rows, places) {
  const sizes = rows.flatMap((row) => row.values).filter(Number.isFinite);
  const low = Math.min(0, least(sizes));
  const width = Math.max(0, most(sizes)) - low || 1;
  const bar = (value, place) => {
    const [start, end] = [Math.min(value, 0), Math.max(value, 0)].map((each) => (100 * (each - low)) / width);
    const style = `margin-left:${start}%;width:${end - start}%`;
    return make("td", { class: "bar" }, figure(value, places), Number.isFinite(value) && make("i", { class: series[place].look.colour, style }));
  };
  const headings = [capital(noun), ...series.map((each) => ({ text: each.name, kind: "words" }))];
  return make("figure", {}, make("figcaption", {}, make("b", {}, title), about),
    table(title, headings, rows, (row) => [row.label, ...row.values.map(bar)], { kind: "bars", step: 12 }));
}
