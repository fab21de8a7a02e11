// A click on the name of a piece of memory, or of another object, marks every row that uses it.

const marks = { phrase: undefined, rows: [], uses: 0, writes: 0 };

function addObject(parent, phrase, tag, names = data.texts) {
  const name = add(parent, tag, "object", names[phrase.object]);
  name.title = `Mark every access to ${data.texts[phrase.object]}`;
  name.onclick = () => mark(phrase);
}

// The phrase with which the thread of `row` last named that lock.
function phraseOfLock(row, object) {
  for (let earlier = row; earlier >= 0; earlier--)
    if (rows.thread[earlier] === rows.thread[row] && phraseOf(earlier).object === object)
      return phraseOf(earlier);
  return { object };
}

function addPhrase(parent, row, tag, names) {
  const { text, object } = phraseOf(row), name = data.texts[object];
  const start = object === undefined ? -1 : text.indexOf(` ${name}`) + 1;
  if (start <= 0) return parent.append(text);
  // A name may also begin a word of the verb, as "to" in "fails to lock to", so prefer the end.
  const at = text.endsWith(` ${name}`) ? text.length - name.length : start;
  parent.append(text.slice(0, at));
  addObject(parent, phraseOf(row), tag, names);
  parent.append(text.slice(at + name.length));
}

// Marks go by address, whatever the names. The memory that is marked already, or none, unmarks.
function mark(wanted) {
  const isSame = wanted?.address === marks.phrase?.address && wanted?.size === marks.phrase?.size;
  Object.assign(marks, { phrase: isSame || !wanted?.size ? undefined : wanted, uses: 0, writes: 0 });
  const count = (phrase, times) => {
    if (!overlap(phrase, marks.phrase)) return;
    marks.uses += times;
    if (phrase.writes) marks.writes += times;
  };
  marks.rows = marks.phrase === undefined ? [] : rowsWhere((row) => {
    const before = marks.uses;
    forEachUse(row, count);
    return marks.uses > before;
  });
  redraw();
}

function showMarks() {
  byId("marks").hidden = marks.phrase === undefined;
  if (marks.phrase === undefined) return;
  const hidden = marks.rows.filter((row) => !isShown(row)).length;
  const future = marks.rows.filter((row) => has(row, FUTURE)).length;
  const threads = new Set(marks.rows.map((row) => rows.thread[row])).size;
  byId("marked").textContent = data.texts[marks.phrase.object];
  byId("uses").textContent =
    `${counted(marks.uses, "access", "accesses")} by ${counted(threads, "thread")}` +
    (marks.writes ? `, ${counted(marks.writes, "write")}` : "") +
    (future ? `, ${future} never ran` : "");
  byId("show-marked").textContent = `Show ${counted(hidden, "hidden row")}`;
  byId("show-marked").hidden = hidden === 0;
}

byId("previous-mark").onclick = () => goTo(neighbour(marks.rows, view.chosen, -1));
byId("next-mark").onclick = () => goTo(neighbour(marks.rows, view.chosen, 1));
byId("show-marked").onclick = () => {
  for (const row of marks.rows) view.opened[row] = 1;
  refresh();
};
byId("unmark").onclick = () => mark(undefined);
