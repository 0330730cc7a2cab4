// The standings: of all questions, or of one round, place or the like, sorted and fitted to the screen.
const firstOrders = new WeakMap();
const headingsOf = (standings) => [...standings.tHead.rows[0].cells];

async function showStandings(article, view) {
  const [everything, part] = [".whole", ".part"].map((each) => article.querySelector(each));
  everything.hidden = Boolean(view.by);
  part.hidden = !view.by;
  if (!view.by) arrange(everything, view); // it needs no file, so it need not wait for one
  const table = await loadTable(article.dataset.table);
  const pickers = table.facets.map((facet) => choice(facet.noun, `${table.id}-${facet.key}`,
    [["", "All"], ...facet.values.map((each) => [each, each])], view.by === facet.key ? view.is : "",
    (value) => ({ by: value && facet.key, is: value })));
  const content = view.by && await partOf(table, view);
  const charts = !view.by && !everything.querySelector(".charts > *") && await chartsOf(table);
  return () => {
    if (pickers.length) refill(article.querySelector(".choices"), make("span", {}, "Standings for one:"), pickers);
    if (charts) refill(everything.querySelector(".charts"), charts);
    if (content) arrange(refill(part, content), view);
  };
}

async function partOf(table, view) {
  const number = table.facets.findIndex((each) => each.key === view.by);
  const facet = table.facets[number];
  const place = facet?.values.indexOf(view.is) ?? -1;
  if (place < 0) return make("p", { class: "warning" }, `This table has no ${facet?.noun ?? view.by} “${view.is ?? ""}”. `, link({ by: "", is: "" }, "See all its questions"), ".");
  if (facet === table.rounds && table.boards[place]) {
    const board = make("div");
    board.innerHTML = await load(table.boards[place]); // from the page's own template, which escapes
    return board;
  }
  const { size, ranks, columns } = (await load(`${table.id}-by-${number}`))[place];
  const heading = (key, name, best, hint, kind) =>
    make("th", { scope: "col", class: kind, "data-key": key, "data-best": best }, make("button", {}, name), hint && make("small", {}, hint));
  const line = (row, at) => make("tr", { class: `${lookOf(row.look).colour} ${row.name === table.baseline ? "baseline" : ""}` },
    make("td", { class: "rank" }, ranks[at]),
    make("th", { scope: "row", class: "name" }, make("a", { href: address({ table: table.id, entry: row.name }) }, row.name),
      tagsOf({ tags: row.tags.filter((each) => each !== "not ranked") })),
    columns.map((column) => make("td", {}, column.texts[at])));
  const places = table.rows.map((_, at) => at).filter((at) => ranks[at] || columns.some((each) => each.key !== "answered" && each.texts[at]));
  places.sort((one, other) => (ranks[one] ?? Infinity) - (ranks[other] ?? Infinity) || 0);
  return [
    make("h4", {}, `${capital(facet.noun)} ${view.is} `, make("span", {}, counted(size, "question"))),
    quiet(`Ranked by ${columns[0].name.toLowerCase()}, on these questions alone. Such a part decides nothing, and its order may be luck. `,
      "Compare two entries to see whether it is. An entry without a rank answered too few of them."),
    make("div", { class: "fitted" }, make("table", { class: "standings" },
      make("thead", {}, make("tr", {}, heading("rank", "Rank", "lowest", "", "rank"), heading("entry", "Entry", "lowest", "", "name"),
        columns.map((each) => heading(each.key, each.name, each.best, each.key !== "answered" && each.hint)))),
      make("tbody", {}, places.map((at) => line(table.rows[at], at))))),
  ];
}

async function chartsOf(table) {
  const first = table.rows.slice(0, MOST_LINES).map((row) => ({ ...row, look: lookOf(row.look), values: numbers(row.course) }));
  const whose = table.rows.length > MOST_LINES ? `, for the first ${MOST_LINES}; choose any name for its own` : "";
  const bySubject = settings.noun === "answer" && table.facets.length > 0 && await subjectChart(table, first.slice(0, 4));
  return [bySubject, courseChart(table, table.metrics[0], first, whose), calibrationChart(table, first, { whose })];
}

// For a benchmark of models: the first few side by side, on each value of the first facet.
async function subjectChart(table, rows) {
  const [facet] = table.facets;
  const [metric] = table.metrics;
  const parts = await load(`${table.id}-by-0`);
  const lines = facet.values.map((value, place) => ({
    label: link({ by: facet.key, is: value }, value),
    values: parts[place].columns.find((each) => each.key === metric.key).texts.slice(0, rows.length).map(valueOf),
  }));
  const about = `${hintOf(metric)} Choose one to rank every model on it.`;
  return fill(barChart(`${metric.name} by ${facet.noun}`, about, facet.noun, rows, lines, metric.places), { class: "wide" }, []);
}

function arrange(holder, view) {
  for (const standings of all(".standings", holder)) {
    sortRows(standings, view);
    fit(standings);
  }
}

function sortRows(standings, view) {
  if (!firstOrders.has(standings)) firstOrders.set(standings, [...standings.tBodies[0].rows]);
  const headings = headingsOf(standings);
  const chosen = headings.find((each) => each.dataset.key === view.sort);
  const heading = chosen ?? headings[0];
  const { key, best } = heading.dataset;
  const sign = chosen && view.order === "reversed" ? -1 : 1;
  const lossOf = (value) => ({ lowest: value, highest: -value, none: -value }[best] ?? Math.abs(value - Number(best)));
  const rows = firstOrders.get(standings).map((row) => {
    const cell = row.cells[heading.cellIndex];
    const text = cell.querySelector("em")?.textContent === "itself" ? "0" : cell.firstChild?.textContent ?? "";
    return { row, text, loss: lossOf(valueOf(text)), isUnranked: !row.cells[0].textContent };
  });
  // Entries without a rank, and then those without a value, come last either way.
  const byValue = (one, other) => Number.isNaN(one.loss) - Number.isNaN(other.loss) || sign * (one.loss - other.loss) || 0;
  const byName = (one, other) => sign * one.text.localeCompare(other.text, "en");
  rows.sort((one, other) => (key === "entry" ? byName(one, other) : one.isUnranked - other.isUnranked || byValue(one, other)));
  fill(standings.tBodies[0], {}, rows.map((each) => each.row));
  for (const each of headings) each.removeAttribute("aria-sort");
  const direction = { lowest: sign, highest: -sign, none: -sign }[best];
  heading.setAttribute("aria-sort", direction ? (direction > 0 ? "ascending" : "descending") : "other");
  heading.dataset.isBestFirst = sign > 0;
}

function sortBy(heading) {
  const isBestFirst = heading.hasAttribute("aria-sort") && heading.dataset.isBestFirst === "true";
  go({ sort: heading.dataset.key, order: isBestFirst ? "reversed" : "" });
}

// Hides columns from the right until the table fits, but never the sorted one, and offers the hidden.
function fit(standings) {
  const frame = standings.parentElement;
  const headings = headingsOf(standings).slice(2);
  const setHidden = (heading, isHidden) => {
    if (heading.hidden !== isHidden) for (const row of standings.rows) row.cells[heading.cellIndex].hidden = isHidden;
  };
  for (const each of headings) setHidden(each, false);
  const kept = headings.find((each) => each.hasAttribute("aria-sort")) ?? headings[0];
  for (const each of headings.filter((heading) => heading !== kept).reverse()) {
    if (standings.offsetWidth <= frame.clientWidth) break;
    setHidden(each, true);
  }
  const offer = (heading) => {
    const button = make("button", { class: "more" }, heading.firstChild.textContent);
    button.addEventListener("click", () => {
      sortBy(heading);
      setHidden(heading, false);
      heading.firstChild.focus({ preventScroll: true });
    });
    return button;
  };
  const hidden = headings.filter((each) => each.hidden);
  frame.querySelector(".unshown")?.remove();
  if (hidden.length) frame.prepend(make("p", { class: "unshown quiet" }, "More columns, to show and sort by: ", hidden.map(offer)));
}
