// Whether one entry's lead over another is more than luck. The pairs are too many to work out ahead,
// so this follows matrix.py, over_time.py and sign_flips.py, down to their random draws.
const SIGNIFICANCE = 0.05;
const FEWEST_GROUPS = 6;
// Scores come with twelve digits, so a smaller share of one is rounding.
const ROUNDING = 1e-10;

// Each of `gaps` has the `size` of a difference on one question, and that question's `group` and `time`.
function leadOf(gaps, { span = Infinity, isBootstrap = false } = {}) {
  const difference = mean(gaps.map((each) => each.size));
  const groups = clusters(gaps, (each) => each.group);
  const lead = { difference, interval: null, isClear: false, groups: groups.length };
  if (groups.length < 2 || !Number.isFinite(difference)) return lead;
  const byGroup = tQuantile(groups.length - 1) * Math.sqrt(varianceOfMean(groups, difference));
  const byTime = reachOverTime(gaps, groups, difference);
  const reach = Math.max(byGroup, byTime ?? 0);
  const [low, high] = isBootstrap ? bootstrap(groups) : [difference - reach, difference + reach];
  const lasts = byTime === null || Math.abs(difference) > byTime;
  const isClear = (low > 0 || high < 0) && lasts && isBeyondLuck(groups.map((each) => each.total));
  return { ...lead, interval: [Math.max(low, -span), Math.min(high, span)], isClear };
}

// The total and the count under each key, in the keys' order.
function clusters(gaps, keyOf) {
  const found = new Map();
  for (const gap of gaps) {
    const key = keyOf(gap);
    if (!found.has(key)) found.set(key, { key, total: 0, count: 0 });
    found.get(key).total += gap.size;
    found.get(key).count += 1;
  }
  return [...found.values()].sort((one, other) => one.key - other.key);
}

function varianceOfMean(parts, centre) {
  const squares = total(parts.map((each) => (each.total - each.count * centre) ** 2));
  return (squares * parts.length) / Math.max(parts.length - 1, 1) / total(parts.map((each) => each.count)) ** 2;
}

// Null for a single round, which cannot show how rounds differ.
function reachOverTime(gaps, groups, centre) {
  const rounds = clusters(gaps, (each) => each.time);
  if (rounds.length < 2) return null;
  const cells = clusters(gaps, (each) => each.group * (rounds.at(-1).key + 1) + each.time);
  const waves = Math.max(Math.floor(0.4 * rounds.length ** (2 / 3) + 1e-9), rounds.length >= 5 ? 2 : 1);
  const swing = (wave) => total(rounds.map((each, place) =>
    (each.total - each.count * centre) * Math.cos((Math.PI * wave * (place + 0.5)) / rounds.length)));
  const swings = total(Array.from({ length: waves }, (_, place) => swing(place + 1) ** 2));
  const byTime = (2 * swings) / waves / gaps.length ** 2;
  const lasting = Math.max(varianceOfMean(groups, centre) - varianceOfMean(cells, centre), 0);
  return Math.sqrt(tQuantile(waves) ** 2 * byTime + tQuantile(groups.length - 1) ** 2 * lasting);
}

function tQuantile(degrees) {
  const odd = degrees % 2;
  const centralMass = (angle) => {
    const cosine = Math.cos(angle);
    let term = odd ? cosine : 1;
    let series = 0;
    for (let power = odd; power < degrees - 1; power += 2) {
      series += term;
      term *= (cosine ** 2 * (power + 1)) / (power + 2);
    }
    return odd ? ((angle + Math.sin(angle) * series) * 2) / Math.PI : Math.sin(angle) * series;
  };
  let low = 0;
  let high = Math.PI / 2;
  for (let step = 0; step < 60; step++) {
    const angle = (low + high) / 2;
    if (centralMass(angle) < 1 - SIGNIFICANCE) low = angle;
    else high = angle;
  }
  return Math.sqrt(degrees) * Math.tan(low);
}

function isBeyondLuck(totals) {
  const differing = totals.filter((each) => Math.abs(each) > ROUNDING / 10);
  const reach = Math.abs(total(differing)) - ROUNDING * total(differing.map(Math.abs));
  if (reach <= 0) return false;
  const bound = 2 * Math.exp(-(reach ** 2) / (2 * total(differing.map((each) => each ** 2))));
  const asFar = (sums) => total(sums.map((each) => Math.abs(each) >= reach));
  if (differing.length <= 20) {
    return bound <= SIGNIFICANCE || asFar(signedSums(differing)) / 2 ** differing.length <= SIGNIFICANCE;
  }
  return bound <= SIGNIFICANCE / 10 || (1 + asFar(sampledSums(differing))) / 10000 <= SIGNIFICANCE;
}

function signedSums(totals) {
  return totals.reduce((sums, next) => sums.map((each) => each + next).concat(sums.map((each) => each - next)), [0]);
}

// One random byte flips eight groups.
function sampledSums(totals) {
  const random = twister();
  const sums = Array(9999).fill(0);
  for (let start = 0; start < totals.length; start += 8) {
    const choices = signedSums(totals.slice(start, start + 8));
    let bytes = 0;
    for (let flip = 0; flip < sums.length; flip++) {
      bytes = flip % 4 ? bytes >>> 8 : random();
      sums[flip] += choices[bytes & (choices.length - 1)];
    }
  }
  return sums;
}

function bootstrap(groups) {
  const random = twister();
  const mask = 2 ** (32 - Math.clz32(groups.length - 1)) - 1;
  const means = Float64Array.from({ length: 10000 }, () => {
    let sum = 0;
    let count = 0;
    for (let drawn = 0; drawn < groups.length;) {
      const place = random() & mask;
      if (place >= groups.length) continue;
      sum += groups[place].total;
      count += groups[place].count;
      drawn++;
    }
    return sum / count;
  }).sort();
  return [0.025, 0.975].map((level) => {
    const place = level * (means.length - 1);
    const below = Math.floor(place);
    return means[below] + (place - below) * (means[below + 1] - means[below]);
  });
}

// The Mersenne Twister with the seed 0, which is NumPy's RandomState(0).
function twister() {
  const state = new Uint32Array(624);
  for (let n = 1; n < 624; n++) state[n] = Math.imul(1812433253, state[n - 1] ^ (state[n - 1] >>> 30)) + n;
  let place = 0;
  return () => {
    const joined = (state[place] & 0x80000000) | (state[(place + 1) % 624] & 0x7fffffff);
    let word = state[(place + 397) % 624] ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    state[place] = word;
    place = (place + 1) % 624;
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  };
}
