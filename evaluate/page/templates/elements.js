"use strict";
// Other people's text reaches the page only as text nodes, through `make`.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

function refill(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
}

const make = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const draw = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const quiet = (...children) => make("p", { class: "quiet" }, children);
const wordsCell = (...children) => make("td", { class: "words" }, children);
const tagsOf = (row) => row.tags.map((tag) => [" ", make("mark", {}, tag)]);

// The first cell of each row names it. A long table grows on request, and tells `onGrow` its length.
function table(label, headings, rows, makeCells, { kind = "", step = 100, length = step, onGrow } = {}) {
  const body = make("tbody");
  const more = make("button", { class: "more" });
  const growTo = (end) => {
    for (const row of rows.slice(body.childElementCount, end)) {
      const [name, ...cells] = makeCells(row);
      const asCell = (cell, place) => fill(cell?.tagName === "TD" ? cell : make("td", {}, cell),
        { "data-heading": headings[place + 1].text ?? headings[place + 1] }, []);
      body.append(make("tr", {}, make("th", { scope: "row", class: "name" }, name), cells.map(asCell)));
    }
    more.hidden = body.childElementCount === rows.length;
    more.textContent = `Show more (${whole(rows.length - body.childElementCount)} left)`;
  };
  more.addEventListener("click", () => {
    const firstNew = body.childElementCount;
    growTo(firstNew + Math.max(step, 100));
    onGrow?.(body.childElementCount);
    body.rows[firstNew].querySelector("a")?.focus({ preventScroll: true });
  });
  growTo(length);
  const head = make("tr", {}, headings.map((each, place) =>
    make("th", { scope: "col", class: place ? each.kind : "name" }, each.text ?? each)));
  const frame = kind === "list" ? {} : { class: "scroll", tabindex: 0, role: "group", "aria-label": label };
  return make("div", {}, make("div", frame, make("table", { class: kind }, make("thead", {}, head), body)), more);
}
