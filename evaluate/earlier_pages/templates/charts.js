// A line's look follows from one number, so that an entry looks the same in every chart.
const DASHES = ["none", "7 3", "2 3", "9 3 2 3"];
const MARKERS = [
  "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "M-3.5-3.5h7v7h-7z", "M0-5l4.5 8h-9z", "M0-5l5 5-5 5-5-5z",
  "M0 5l4.5-8h-9z", "M-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z", "M5 0l-8 4.5v-9z", "M-5 0l8 4.5v-9z",
];
const MOST_LINES = 8;
const lookOf = (name) => data.names.indexOf(name);

function stroke(look, places, marked = places) {
  const turn = look + Math.floor(look / MOST_LINES);
  return draw("g", { class: `c${look % MOST_LINES}` },
    draw("polyline", { class: "line", points: places.join(" "), "stroke-dasharray": DASHES[turn % DASHES.length] }),
    marked.map((at) => draw("path", { class: "point", d: MARKERS[turn % MARKERS.length], transform: `translate(${at})` })));
}

function roundTicks(low, high) {
  if (low === high) [low, high] = [low - 0.5, high + 0.5];
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = [1, 2, 5, 10].map((each) => each * power).find((each) => (high - low) / each <= 5);
  const first = Math.floor(low / step + 1e-9);
  const count = Math.ceil(high / step - 1e-9) - first + 1;
  return Array.from({ length: count }, (_, place) => Number(((first + place) * step).toPrecision(12)));
}

// Draws at the true width, so that its text stays readable on a phone.
function plot(chart, width, readout) {
  const HEIGHT = 230, TOP = 10, BOTTOM = 26;
  const points = chart.lines.flatMap((line) => line.points.map((point) => ({ ...point, name: line.name })));
  const values = points.map((point) => point.y);
  const ticks = chart.isSquare ? roundTicks(0, 1) : roundTicks(Math.min(...values), Math.max(...values));
  const labels = ticks.map((tick) => tick.toLocaleString("en", { maximumSignificantDigits: 6 }));
  const left = 14 + 7 * Math.max(...labels.map((each) => each.length));
  const widest = 7 * Math.max(...chart.across.map(([, text]) => text.length));
  const inset = Math.min(widest / 2, 45) + 2, [from, to] = [chart.across[0][0], chart.across.at(-1)[0]];
  const x = (value) => left + 8 + ((value - from) / (to - from)) * (width - left - 8 - inset);
  const y = (value) => HEIGHT - BOTTOM - ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (HEIGHT - TOP - BOTTOM);
  const every = Math.ceil((widest + 12) / (x(chart.across[1][0]) - x(from)));
  const ring = draw("circle", { class: "ring", r: 0 });
  const svg = draw("svg", { width, height: HEIGHT, role: "img", "aria-label": `${chart.title}. ${chart.about}` },
    ticks.flatMap((tick, place) => [
      draw("line", { class: "rule", x1: left, x2: width, y1: y(tick), y2: y(tick) }),
      draw("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, labels[place])]),
    chart.across.filter((_, place) => place % every === 0).map(([value, text]) =>
      draw("text", { x: x(value), y: HEIGHT - 6, "text-anchor": "middle" }, text)),
    chart.isSquare && draw("line", { class: "ideal", x1: x(0), y1: y(0), x2: x(1), y2: y(1) }),
    chart.lines.map((line) => stroke(line.look, line.points.map((point) => [x(point.x), y(point.y)]))),
    ring);
  const read = (event) => {
    const box = svg.getBoundingClientRect();
    const distance = (point) => Math.hypot(x(point.x) + box.left - event.clientX, y(point.y) + box.top - event.clientY);
    const nearest = points.reduce((best, each) => (distance(each) < distance(best) ? each : best));
    const names = points.filter((each) => each.x === nearest.x && each.y === nearest.y).map((each) => each.name);
    fill(ring, { cx: x(nearest.x), cy: y(nearest.y), r: 8 }, []);
    readout.replaceChildren(make("b", {}, names.join(", ")), `, ${nearest.where}: ${nearest.text}`);
  };
  for (const kind of ["pointermove", "pointerdown"]) svg.addEventListener(kind, read);
  return svg;
}

// `across` has the value and label of each tick. A point has x, y, and `where` and `text` in words.
function lineChart(chart) {
  chart.lines = chart.lines.filter((line) => line.points.length);
  if (!chart.lines.length || chart.across.length < 2) return null;
  const frame = make("div");
  const readout = make("p", { class: "readout", "aria-live": "polite" }, "Point at the chart, or tap it, for a value.");
  let drawn = 0;
  new ResizeObserver(() => requestAnimationFrame(() => {
    if (frame.clientWidth && frame.clientWidth !== drawn) frame.replaceChildren(plot(chart, drawn = frame.clientWidth, readout));
  })).observe(frame);
  const legend = make("ul", { class: "legend" }, chart.lines.map((line) => make("li", {},
    draw("svg", { width: 36, height: 12, "aria-hidden": true }, stroke(line.look, [[0, 6], [36, 6]], [[18, 6]])), line.name)));
  const rows = chart.lines.flatMap((line) => line.points.map((point) => [line.name, point.where, point.text]));
  const values = make("details", {}, make("summary", {}, "The same as a table"),
    table(chart.title, ["Line", "At", "Value"], rows, (row) => row));
  return make("figure", {}, make("figcaption", {}, make("b", {}, chart.title), chart.about), frame, readout, legend, values);
}

function stepChart(title, about, steps, lines, spell = figure) {
  const pointsOf = (values) => steps
    .map((where, x) => ({ x, y: values[x] ?? NaN, where }))
    .filter((point) => Number.isFinite(point.y))
    .map((point) => ({ ...point, text: spell(point.y) }));
  const across = steps.map((step, place) => [place, step]);
  return lineChart({ title, about, across, lines: lines.map((line) => ({ ...line, points: pointsOf(line.values) })) });
}

function courseChart(standings, rows, whose = "") {
  const [, metric, isLoss] = standings.metrics[0];
  const periods = [...new Set(standings.rows.flatMap((row) => Object.keys(row.course)))].filter(Boolean).sort();
  const lines = rows.map(({ name, course }) => ({ name, look: lookOf(name), values: periods.map((p) => Number(course[p])) }));
  const about = `${metric.name} in each ${data.nouns.period}${whose}. ${isLoss ? "Lower" : "Higher"} is better.`;
  return stepChart("Over time", about, periods, lines);
}

function calibrationChart(sheets, whose = "") {
  const percent = (chance) => `${Math.round(100 * chance)}%`;
  const pointOf = ([said, seen, count]) =>
    ({ x: Number(said), y: Number(seen), where: `said ${percent(said)}`, text: `${percent(seen)} of ${count.toLocaleString("en")} came true` });
  return lineChart({
    title: "Do the chances come true?",
    about: `How often things came true (up), by the chance given (across)${whose}. The dotted diagonal is ideal.`,
    isSquare: true,
    across: roundTicks(0, 1).map((tick) => [tick, percent(tick)]),
    lines: sheets.map(({ name, calibration }) => ({ name, look: lookOf(name), points: calibration.map(pointOf) })),
  });
}

function outcomeChart({ title, unit, steps, lines }) {
  const styled = Object.entries(lines).map(([name, values], look) => ({ name, values, look }));
  return stepChart(title, unit, steps, styled, String);
}
