// Shows the view that the address names. Without this script, the page shows its main tables.
const tasks = all(".task");
const problems = document.getElementById("problems");
let shownTask = tasks[0]?.dataset.task;

// Where the reader was in each step of the history, by the step's key.
const places = new Map();
let step = null;
let shown = null;
let turns = 0;

function markOf(element) {
  if (element?.id) return { id: element.id };
  const target = element?.dataset?.changes ?? element?.dataset?.target;
  return target && { target, number: linksTo(target).indexOf(element) };
}

const linksTo = (target) => all("a").filter((each) => (each.dataset.changes ?? each.dataset.target) === target && each.offsetParent);

function focusOn(mark) {
  const element = mark?.id ? document.getElementById(mark.id) : mark && linksTo(mark.target)[mark.number];
  element?.focus({ preventScroll: true });
  return Boolean(element) && document.activeElement === element;
}

async function show() {
  const turn = ++turns;
  const view = currentView();
  const left = { top: scrollY, focus: markOf(document.activeElement), key: document.activeElement.closest("th")?.dataset.key };
  if (step) places.set(step, left);
  const returning = places.get(history.state?.step);
  if (!history.state?.step) history.replaceState({ step: `${Date.now()} ${turn}` }, "");
  step = null; // until it is drawn, the reader has not been anywhere in it

  document.body.setAttribute("aria-busy", true);
  let paint = () => {};
  let problem = null;
  try {
    paint = await prepare(view);
  } catch (error) {
    if (!(error instanceof Unshowable)) throw error;
    problem = make("p", { class: "warning" }, error.message);
  }
  if (turn !== turns) return;
  refill(problems, problem);
  paint();
  afterNewAddress();
  document.body.removeAttribute("aria-busy");
  document.documentElement.classList.remove("starting");
  if (problem) problems.scrollIntoView({ block: "nearest" });
  else arrive(view, left, returning);
  step = history.state?.step;
  shown = view;
}

// Loads what a view needs, and gives the function that puts it on the page.
async function prepare(view) {
  const article = all("[data-table]").find((each) => each.dataset.table === view.table);
  const section = article?.closest(".task") ?? tasks.find((each) => each.dataset.task === view.task) ?? tasks[0];
  const showSection = () => {
    shownTask = section?.dataset.task;
    for (const each of tasks) each.hidden = Boolean(article) || each !== section;
    for (const tab of all("#tasks a")) tab.setAttribute("aria-current", tab.dataset.task === shownTask);
    explorer.hidden = !article;
    document.documentElement.classList.remove("starting");
  };
  if (article) {
    if (!shown) {
      showSection();
      refill(explorer, quiet("Loading…"));
    }
    const [content, happened] = await Promise.all([explore(view, article), showHappened(view)]);
    return () => {
      showSection();
      refill(explorer, content);
      happened();
    };
  }
  showSection();
  const paints = await Promise.all([...(section ? all(".table", section) : []).map((each) => showStandings(each, view)), showHappened(view)]);
  return () => {
    for (const paint of paints) paint();
    if (view.table || (view.task && view.task !== shownTask)) {
      refill(problems, make("p", { class: "warning" }, "The link names a table that this page does not have, so here are the standings."));
    }
  };
}

// Sets the scroll position and the focus.
function arrive(view, left, returning) {
  const section = view.at && document.getElementById(view.at);
  const isElsewhere = ["table", "view", "question"].some((key) => (shown?.[key] ?? "") !== (view[key] ?? ""));
  if (returning) {
    scrollTo(0, returning.top);
    focusOn(returning.focus);
  } else if (section) {
    fill(section, { tabindex: -1 }, []).focus({ preventScroll: true });
    section.scrollIntoView();
  } else if (view.table && (isElsewhere || !focusOn(left.focus))) {
    explorer.focus({ preventScroll: true });
    explorer.scrollIntoView();
  } else if (shown?.table && !view.table) {
    const tab = all(".task:not([hidden]) .views a").find((each) => each.closest(".table").dataset.table === shown.table);
    tab?.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (!focusOn(left.focus) && left.key) {
    all(".part:not([hidden]) th").find((each) => each.dataset.key === left.key)?.firstChild.focus({ preventScroll: true });
  }
}

async function showHappened(view) {
  const section = document.getElementById("happened");
  if (!section) return () => {};
  const charts = await load("happened");
  const chosen = view.shown ? charts.find((each) => each.title === view.shown) : charts[0];
  const lines = chosen && Object.entries(chosen.lines).map(([name, values], place) => ({ name, values, look: lookOf(place) }));
  return () => {
    const options = charts.map(({ title }) => [title, title]);
    refill(section.querySelector(".choices"), choice(settings.groupNoun, "choose-shown", options, chosen?.title, (title) => ({ shown: title })));
    refill(section.querySelector(".charts"), chosen
      ? stepChart(chosen.title, chosen.unit, chosen.steps, lines, String)
      : make("p", { class: "warning" }, `There is no ${settings.groupNoun} “${view.shown}”.`));
  };
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".standings thead button")) sortBy(target.parentElement);
  // Safari gives a link no focus when it is clicked, and Back must find it again.
  const anchor = target.closest("a");
  anchor?.focus({ preventScroll: true });
  if (anchor?.href === location.href) document.getElementById(currentView().at)?.scrollIntoView();
});

for (const list of all("details[data-part]")) {
  const holder = list.appendChild(make("div"));
  list.addEventListener("toggle", () => load(list.dataset.part).then(
    (html) => { holder.innerHTML = html; },
    (error) => refill(holder, error.message)));
}

for (const round of all(".round")) {
  const time = round.querySelector("time");
  if (new Date(time.dateTime) < new Date()) {
    time.previousSibling.textContent = " awaits its answers. Its deadline was ";
    round.querySelector("summary span").textContent = "How it was entered";
  }
}

let fittedWidth = innerWidth;
addEventListener("resize", () => {
  if (fittedWidth !== innerWidth) all(".standings").filter((each) => each.offsetParent).forEach(fit);
  fittedWidth = innerWidth;
});
history.scrollRestoration = "manual";
addEventListener("hashchange", show);
show();
