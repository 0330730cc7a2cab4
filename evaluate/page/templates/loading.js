// The files in data/, each of which is a script that calls `deliver`.
const settings = JSON.parse(document.getElementById("settings").textContent);
const loads = new Map();
const delivered = new Map();

function deliver(name, edition, data) {
  if (edition === settings.edition) delivered.set(name, data);
}

function load(name) {
  if (!loads.has(name)) {
    loads.set(name, new Promise((resolve, reject) => {
      const script = make("script", { src: `data/${name}.js?${settings.edition}` });
      script.onload = script.onerror = () => {
        script.remove();
        if (delivered.has(name)) return resolve(delivered.get(name));
        loads.delete(name);
        reject(new Unshowable(`This view needs the file data/${name}.js, which is missing or belongs to another ` +
          "version of this page. Reload the page. If you saved it, keep its whole folder together."));
      };
      document.head.append(script);
    }));
  }
  return loads.get(name);
}

// A table's entries in brief. Its guess, if it has one, is a rival like any other.
async function loadTable(id) {
  const summary = await load(id);
  const guess = summary.guess && { name: `the ${summary.guess.name}`, tags: [], isGuess: true, showsSkill: true, calibration: [] };
  return { ...summary, id, guess, rounds: summary.facets.find((each) => each.role === "round") };
}

async function loadQuestions(table) {
  const list = await load(`${table.id}-questions`);
  return list.questions ??= list.ids.map((id, place) => ({
    id,
    place,
    text: list.texts[place],
    answer: list.answers[place],
    number: list.numbers?.[place] ?? NaN,
    headings: list.headings[list.headingOf[place]],
    day: list.days[list.dayOf[place]],
    dayPlace: list.dayOf[place],
    group: list.groups[place],
    time: list.times[place],
    facets: new Map(table.facets.map((facet, number) => [facet, facet.values[list.codes[number][place]]])),
  }));
}

// What one entry said and scored, in the order of the questions. `values` has a list for each metric.
async function loadSheet(table, row) {
  const sheet = row.isGuess
    ? (await load(`${table.id}-questions`)).guess
    : (await load(`${table.id}-entries-${row.file[0]}`))[row.file[1]];
  sheet.unpacked ??= {
    said: sheet.said,
    isPlain: sheet.isPlain,
    outputs: sheet.outputs,
    credits: sheet.credits ?? [],
    forfeited: new Set(sheet.forfeited),
    edges: sheet.edges?.map(numbers),
    values: sheet.values.map(numbers),
    ranked: numbers(sheet.ranked ?? sheet.values[0]),
  };
  return { ...sheet.unpacked, row };
}
