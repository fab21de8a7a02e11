// The schedule that tools/report/html.c wrote into #data, and what every other file needs. A row is
// an index into its columns. Every string from the program goes through textContent.

const data = JSON.parse(document.getElementById("data").textContent);
const { rows } = data;
const rowCount = rows.flags.length;
const MATTERS = 1, FAILURE = 2, FUTURE = 4, PREEMPTED = 8, STALE = 16; // as enum rb_row_flag

const has = (row, flag) => Boolean(rows.flags[row] & flag);
const phraseOf = (row) => data.phrases[rows.what[row]]; // the `text` and `object` of an rb_row
const overlap = (a, b) => a.address < b.address + b.size && b.address < a.address + a.size;
const threadName = (row) => data.threads[rows.thread[row]];
const stackOf = (row) => data.stacks[rows.stack[row]].map((frame) => data.frames[frame]);
const placeOf = (row) => data.frames[data.stacks[rows.stack[row]][rows.frame[row]]]?.place ?? "";
const withoutFolder = (place) => place.slice(place.lastIndexOf("/") + 1);
const locksOf = (row) => data.lock_sets[rows.locks[row]]; // objects: indices into data.texts
const pairsOf = (row) =>
  data.cause.flatMap((pair, index) => (pair.first === row || pair.then === row ? [index + 1] : []));
const causeRows = data.cause.flatMap((pair) => [pair.first, pair.then]);

// Each of data.texts without its C++ namespaces and classes, unless another would then read the same.
const briefNames = (() => {
  const names = data.texts.map((name) => name.replace(/^(?:(?:\w+|\(anonymous namespace\))::)+/, ""));
  const bearers = new Map();
  for (const name of names) bearers.set(name, (bearers.get(name) ?? 0) + 1);
  return names.map((name, at) =>
    name !== data.texts[at] && bearers.get(name) === 1 ? `…${name}` : data.texts[at]);
})();

// Calls visit(phrase, times) for all that a row does. A folded loop repeats the rows before it.
function forEachUse(row, visit) {
  const phrase = phraseOf(row);
  if (!phrase.period) return visit(phrase, 1);
  for (let earlier = Math.max(0, row - phrase.period); earlier < row; earlier++)
    visit(phraseOf(earlier), phrase.rounds);
}

function rowsWhere(test) {
  const passing = [];
  for (let row = 0; row < rowCount; row++) if (test(row)) passing.push(row);
  return passing;
}

// ---- Helpers ----

const byId = (id) => document.getElementById(id);
const colour = (number) => `hsl(${(215 + number * 137) % 360} 55% 52%)`;
const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

function add(parent, tag, className, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.className = className;
  child.textContent = text;
  return child;
}

// The index of the first item that is at least `value`.
function lowerBound(sorted, value) {
  let low = 0, high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

const countBetween = (sorted, first, end) => lowerBound(sorted, end) - lowerBound(sorted, first);
const includes = (sorted, value) => sorted[lowerBound(sorted, value)] === value;

// The nearest item after `value` (direction 1) or before it (-1), going round.
const neighbour = (sorted, value, direction) =>
  direction > 0
    ? sorted[lowerBound(sorted, value + 1)] ?? sorted[0]
    : sorted.at(lowerBound(sorted, value) - 1);
