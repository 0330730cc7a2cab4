// A view is what the address holds after its #, so that a link or Back brings the same one.
function currentView() {
  const text = location.hash.slice(1);
  return text && !text.includes("=") ? { at: text } : Object.fromEntries(new URLSearchParams(text));
}

// An empty address would make the browser jump to the top.
const address = (view) => `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value)).toString() || "view=standings"}`;
// `at` is a section to scroll to, which the next view leaves behind.
const changed = (changes) => ({ ...currentView(), at: "", ...changes });
const go = (changes) => { location.hash = address(changed(changes)); };
const link = (changes, ...children) => make("a", { href: address(changed(changes)), "data-changes": JSON.stringify(changes) }, children);

// What belongs to the standings, and comes back with them.
const OF_THE_STANDINGS = ["task", "sort", "order", "by", "is", "shown"];
const only = (view, keys) => Object.fromEntries(keys.map((key) => [key, view[key]]));

// Changes the address without a new step for Back.
function note(changes) {
  history.replaceState(history.state, "", address(changed(changes)));
  afterNewAddress();
}

function afterNewAddress() {
  for (const each of all("a[data-changes]")) each.href = address(changed(JSON.parse(each.dataset.changes)));
  const view = currentView();
  for (const each of all("a[href^='#']:not([data-changes])")) {
    each.dataset.target ??= each.getAttribute("href").slice(1);
    each.href = address(viewBehind(each.dataset.target, view));
  }
  // A Hugging Face Space shows this page in a frame, and copies this to the address bar.
  if (parent !== window) parent.postMessage({ hash: location.hash }, "*");
}

// Where a link of the HTML leads, from the view that is shown.
function viewBehind(target, view) {
  if (!target.includes("=")) return { ...view, at: target };
  const wanted = Object.fromEntries(new URLSearchParams(target));
  if (wanted.task && wanted.task !== shownTask) return { shown: view.shown, ...wanted };
  const part = wanted.table && view.by ? { [`in-${view.by}`]: view.is } : {};
  return { ...only(view, OF_THE_STANDINGS), ...part, ...wanted };
}

// A picker. `options` are pairs of a value and its text, and `toChanges` turns a value into a view.
function choice(label, id, options, chosen, toChanges) {
  const select = make("select", { id }, options.map(([value, text]) => make("option", { value }, text)));
  select.value = chosen ?? "";
  select.addEventListener("change", () => go(toChanges(select.value)));
  return make("label", {}, `${capital(label)} `, select);
}

// The view cannot be shown as its link asks. The message says why.
class Unshowable extends Error {}
