// Numbers in words.
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const whole = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const total = (values) => values.reduce((sum, each) => sum + each, 0);
const mean = (values) => total(values) / values.length;
const least = (values) => values.reduce((low, each) => Math.min(low, each), Infinity);
const most = (values) => values.reduce((high, each) => Math.max(high, each), -Infinity);
const percent = (share) => `${Number((100 * share).toFixed(1))}%`;

// The data files join numbers into one text, with nothing where there is none.
const numbers = (text) => text.split(",").map((each) => (each ? Number(each) : NaN));

// A score, to the digit as figures.py spells it.
function figure(value, places) {
  if (Number.isNaN(value)) return "";
  if (!Number.isFinite(value)) return value > 0 ? "infinite" : "minus infinite";
  if (Math.abs(value) >= 1e15) return value.toExponential(2);
  const size = Number(Number(Math.abs(value).toFixed(12)).toPrecision(11));
  let digits = size.toFixed(places);
  // Python gives an exact half to the even digit, and JavaScript rounds it up.
  const exact = size.toFixed(places + 60);
  if (/[02468]\.?50{59}$/.test(exact)) digits = exact.slice(0, -60).replace(/\.$/, "");
  const sign = value < 0 && Number(digits) ? "-" : "";
  return sign + digits.replace(/^\d+/, (units) => units.replace(/\B(?=(\d{3})+$)/g, ","));
}

// The other way round. It is NaN for a cell without a figure.
const valueOf = (text) => parseFloat(text.replaceAll(",", "").replace("minus ", "-").replace("infinite", "Infinity"));

// A forecast, which is no score. It has four digits, or as many as it takes to show a `gap`.
function amount(value, gap) {
  if (Math.abs(value) >= 1e15) return value.toExponential(2);
  const placesFor = (size, digits) => digits - 1 - Math.floor(Math.log10(Math.abs(size)));
  const places = Math.max(0, placesFor(value, 4), placesFor(gap, 2));
  return value.toLocaleString("en", { maximumFractionDigits: Math.min(places, 20) });
}

const exactly = (value) => amount(value, 0);
