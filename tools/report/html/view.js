// Which rows are shown. The page is a list of lines: a shown row, or a gap that stands for the hidden
// rows up to the next shown one. So no two rows seem to follow each other unless they did.

const view = {
  all: false,
  opened: new Uint8Array(rowCount), // rows that the reader has added to the short view
  lines: [], // the first row of each
  shown: [],
  gaps: new Map(), // first row -> what describeGap said
  chosen: 0,
};

const isShown = (row) => view.all || has(row, MATTERS) || view.opened[row] === 1;
const lineOf = (row) => lowerBound(view.lines, row + 1) - 1;
const endOfLine = (line) => view.lines[line + 1] ?? rowCount;

function listLines() {
  view.lines = rowsWhere((row) => row === 0 || isShown(row) || isShown(row - 1));
  view.shown = view.lines.filter(isShown);
  view.gaps.clear();
}

function listNames(lead, names) {
  const NAMED = 3, more = names.length > NAMED ? ` and ${names.length - NAMED} more` : "";
  return names.length ? ` (${lead} ${names.slice(0, NAMED).join(", ")}${more})` : "";
}

// In the words of write_gap in tools/report/columns.c.
function describeGap(first, end) {
  const causePhrases = data.cause.map((pair) => phraseOf(pair.first));
  const from = rows.thread[first - 1], to = rows.thread[end];
  const ofCause = new Set(), bystanders = new Set();
  let writes = 0, switches = 0;
  const countWrite = (phrase, times) => {
    if (!phrase.writes) return;
    writes += times;
    for (const cause of causePhrases) if (overlap(cause, phrase)) ofCause.add(data.texts[cause.object]);
  };
  for (let row = first; row < end; row++) {
    forEachUse(row, countWrite);
    if (rows.thread[row] !== from && rows.thread[row] !== to) bystanders.add(threadName(row));
  }
  for (let row = Math.max(first, 1); row <= Math.min(end, rowCount - 1); row++)
    switches += rows.thread[row] !== rows.thread[row - 1];
  if (first > 0 && end < rowCount && switches === 1) switches = 0; // the lanes show that one

  const text =
    `${counted(end - first, "row")} hidden` +
    (writes ? `, ${counted(writes, "write")}` : "") + listNames("including", [...ofCause]) +
    (switches ? `, ${counted(switches, "switch", "switches")}` : "") + listNames("ran:", [...bystanders]);
  return { text, writes, switches, writesCause: ofCause.size > 0 };
}

function gapAt(line) {
  const first = view.lines[line];
  if (!view.gaps.has(first)) view.gaps.set(first, describeGap(first, endOfLine(line)));
  return view.gaps.get(first);
}

// The shown rows before which another thread ran, in a gap or not.
const runStarts = () =>
  view.shown.filter((row, at) => {
    if (at === 0 || rows.thread[view.shown[at - 1]] !== rows.thread[row]) return true;
    return !isShown(row - 1) && gapAt(lineOf(row - 1)).switches > 0;
  });
