"use strict";
// Other people's text reaches the page only as text nodes, through `make`.
const data = JSON.parse(document.getElementById("data").textContent);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((each) => each || each === 0));
  return node;
}

const make = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const draw = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const capital = (text) => text[0].toUpperCase() + text.slice(1);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const mean = (values) => values.reduce((sum, each) => sum + each, 0) / values.length;

function figure(value) {
  if (value === undefined || Number.isNaN(value)) return "";
  if (!Number.isFinite(value)) return "infinite";
  const size = Math.abs(value);
  if (size > 1e-12 && size < 0.001) return value.toPrecision(2);
  const digits = size >= 1000 ? 0 : size >= 100 ? 1 : 3;
  return value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

// The first cell of each row names it. A long table grows on request.
function table(label, headings, rows, makeCells, kind = "") {
  const STEP = 100;
  const body = make("tbody");
  const more = make("button", { class: "more" });
  const grow = () => {
    body.append(...rows.slice(body.rows.length, body.rows.length + STEP).map((row) => {
      const [name, ...cells] = makeCells(row);
      const asCell = (cell) => (cell?.tagName === "TD" ? cell : make("td", {}, cell));
      return make("tr", {}, make("th", { scope: "row", class: "name" }, name), cells.map(asCell));
    }));
    more.hidden = body.rows.length === rows.length;
    more.textContent = `Show more (${(rows.length - body.rows.length).toLocaleString("en")} left)`;
  };
  more.addEventListener("click", grow);
  grow();
  const head = make("tr", {}, headings.map((each, place) =>
    make("th", { scope: "col", class: place ? each.kind : "name" }, each.text ?? each)));
  const frame = { class: "scroll", tabindex: 0, role: "group", "aria-label": label };
  return make("div", {}, make("div", frame, make("table", { class: kind }, make("thead", {}, head), body)), more);
}

// A view is what the address holds after its #, so that a link or Back brings the same one.
const currentView = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const address = (view) => `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
const link = (view, text, isCurrent) => make("a", { href: address(view), "aria-current": isCurrent || undefined }, text);
