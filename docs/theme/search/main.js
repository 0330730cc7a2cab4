// This replaces MkDocs's script of the same name, whose web worker cannot start from a folder.

const EXCERPT = 200;
const BEFORE_MATCH = 60;

function buildIndex() {
  lunr.tokenizer.separator = /\W+/;
  return lunr(function () {
    this.field("title", { boost: 10 });
    this.field("text");
    SECTIONS.forEach(({ title, text }, id) => this.add({ id, title, text }));
  });
}

function words(text) {
  return lunr.tokenizer(text).filter(lunr.stopWordFilter);
}

function stems(text) {
  return words(text).map((word) => lunr.stemmer(word).toString());
}

// Whether the query is nothing but whole terms of this section, such as "late" and "roster".
function defines(section, asked) {
  const terms = (section.defines ?? []).map(stems);
  const named = terms.filter((term) => term.every((stem) => asked.includes(stem))).flat();
  return named.length > 0 && asked.every((stem) => named.includes(stem));
}

function quotes(section, query) {
  return `${section.title} ${section.text}`.toLowerCase().includes(query);
}

function ranked(index, query) {
  if (!words(query).length) return []; // lunr would match everything
  // Word by word, since lunr's own syntax would read "--roster" as "without roster".
  const matches = index.query((clauses) => {
    for (const word of words(query).map(String)) {
      clauses.term(word, { boost: 10 });
      clauses.term(word, { usePipeline: false, wildcard: lunr.Query.wildcard.TRAILING });
    }
  });
  return matches.map((match) => SECTIONS[match.ref]);
}

function find(index, query) {
  const asked = stems(query);
  const isOption = query.startsWith("-");
  const definitions = isOption ? [] : SECTIONS.filter((section) => defines(section, asked));
  const matches = ranked(index, query);
  // lunr knows no phrases or options, and drops small words such as that of "--from".
  const isLiteral = /\W\w/.test(query) || (query && !asked.length);
  const verbatim = isLiteral ? [...matches, ...SECTIONS].filter((each) => quotes(each, query)) : [];
  return [...new Set([...definitions, ...verbatim, ...matches])];
}

function excerpt(section, query) {
  const text = section.text;
  const places = [query, ...stems(query)].map((part) => text.toLowerCase().indexOf(part));
  const match = section.defines ? 0 : (places.find((place) => place >= 0) ?? 0);
  const start = match > BEFORE_MATCH ? text.lastIndexOf(" ", match - BEFORE_MATCH) + 1 : 0;
  const end = start + EXCERPT;
  return (start ? "… " : "") + text.slice(start, end) + (end < text.length ? "…" : "");
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function result(section, query) {
  const link = element("a", section.title);
  link.href = section.location;
  const page = section.page === section.title ? "" : element("small", section.page);
  return element("article", element("h3", link, " ", page), element("p", excerpt(section, query)));
}

function start(box, results) {
  const index = buildIndex();
  function show() {
    const query = box.value.trim().toLowerCase();
    const found = find(index, query).map((section) => result(section, query));
    results.replaceChildren(...found);
    if (query && !found.length) results.append(element("p", results.dataset.noResultsText));
  }
  box.value = new URLSearchParams(location.search).get("q") ?? "";
  box.addEventListener("input", show);
  show();
}

const queryBox = document.getElementById("mkdocs-search-query");
if (queryBox) start(queryBox, document.getElementById("mkdocs-search-results"));
