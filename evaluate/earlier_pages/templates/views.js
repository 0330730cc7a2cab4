// Shows the view that the address names. Without this script the page shows every table at once.
const tasks = all(".task");
const explorer = document.getElementById("questions");
const firstOrder = new Map(all(".standings").map((each) => [each, [...each.tBodies[0].rows]]));

function sortRows(standings, view) {
  const headings = all("thead th", standings);
  const chosen = headings.find((each) => each.dataset.key === view.sort);
  const heading = chosen ?? headings[0];
  const isAscending = (heading.dataset.best === "ascending") !== (Boolean(chosen) && view.order === "reversed");
  const sign = isAscending ? 1 : -1;
  const number = (row) => {
    const text = row.cells[heading.cellIndex].dataset.v;
    return text ? Number(text.replaceAll(",", "").replace("minus ", "-").replace("infinite", "Infinity")) : NaN;
  };
  const name = (row) => row.cells[1].firstChild.textContent;
  // A row without a value comes last either way.
  const byValue = (a, b) => Number.isNaN(number(a)) - Number.isNaN(number(b)) || sign * (number(a) - number(b)) || 0;
  const byName = (a, b) => sign * name(a).localeCompare(name(b), "en");
  standings.tBodies[0].append(...[...firstOrder.get(standings)].sort(heading.dataset.key === "entry" ? byName : byValue));
  for (const each of headings) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
}

function addCharts(article) {
  const place = article.querySelector(".charts"), id = article.dataset.table;
  if (place.childElementCount) return;
  const { rows } = data.tables[id];
  const whose = rows.length > MOST_LINES ? `, for the first ${MOST_LINES}; choose any name for its own` : "";
  const course = courseChart(data.tables[id], rows.slice(0, MOST_LINES), whose);
  fill(place, {}, [course, calibrationChart((data.sheets[id] ?? []).slice(0, MOST_LINES), whose)]);
}

function showStandings(section, view) {
  const articles = all(".table", section);
  const scope = articles.some((each) => each.dataset.scope === view.scope) && view.scope ? view.scope : "";
  for (const tab of all("a[data-scope]", section)) tab.setAttribute("aria-current", tab.dataset.scope === scope);
  for (const article of articles) {
    article.hidden = scope ? article.dataset.scope !== scope : !("main" in article.dataset);
    if (article.hidden) continue;
    sortRows(article.querySelector(".standings"), view);
    addCharts(article);
  }
}

let shown = {};

function show() {
  const view = currentView(), before = shown;
  const isExploring = Object.hasOwn(data.tables, view.table ?? "");
  const wanted = isExploring ? data.tables[view.table].task : view.task;
  const section = tasks.find((each) => each.dataset.task === wanted) ?? tasks[0];
  shown = view;
  for (const each of tasks) each.hidden = isExploring || each !== section;
  for (const tab of all("#tasks a")) tab.setAttribute("aria-current", tab.dataset.task === section.dataset.task);
  const focused = document.activeElement.id;
  explorer.hidden = !isExploring;
  explorer.replaceChildren(...(isExploring ? explore(view) : []));
  if (!isExploring) {
    if (section) showStandings(section, view);
  } else if (before.table !== view.table || before.question !== view.question) {
    explorer.focus({ preventScroll: true });
    explorer.scrollIntoView();
  } else if (focused.startsWith("choose-")) {
    document.getElementById(focused)?.focus();
  } else {
    fill(document.getElementById("listed") ?? explorer, { tabindex: -1 }, []).focus();
  }
}

for (const heading of all(".standings thead th")) {
  heading.querySelector("button").addEventListener("click", () => {
    const isBestFirst = heading.getAttribute("aria-sort") === heading.dataset.best;
    const task = heading.closest(".task").dataset.task;
    location.hash = address({ task, scope: shown.scope, sort: heading.dataset.key, order: isBestFirst ? "reversed" : "" });
  });
}

for (const round of all(".round")) {
  const time = round.querySelector("time");
  if (new Date(time.dateTime) < new Date()) {
    time.previousSibling.textContent = " awaits its answers. Its deadline was ";
    round.querySelector("summary span").textContent = "How it was entered";
  }
}

if (data.charts.length) {
  const section = document.getElementById("happened"), place = section.querySelector(".charts");
  const select = make("select", {}, data.charts.map(({ title }) => make("option", {}, title)));
  const showChart = () => place.replaceChildren(outcomeChart(data.charts[select.selectedIndex]) ?? "");
  select.addEventListener("change", showChart);
  place.before(make("label", {}, `${capital(data.nouns.group)} `, select));
  section.hidden = false;
  showChart();
}

addEventListener("hashchange", () => {
  // A plain anchor, such as #check, only scrolls.
  if (!location.hash || location.hash.includes("=")) show();
  // A Hugging Face Space shows this page in a frame, and copies this to the address bar.
  if (parent !== window) parent.postMessage({ hash: location.hash }, "*");
});
document.documentElement.classList.add("js");
show();
