// The Find box. It searches every row, shown or not: its thread, its words, and the functions and
// places of its stack. Digits alone are an event's number.

const search = { text: "", rows: [] };

const simplified = (text) => text.toLowerCase().replace(/\s+/g, " ");
const frameMatches = (frame, text) => simplified(`${frame.function} ${frame.place}`).includes(text);

// A folded loop, or a run of a trace that was not replayed, has the events up to the next row's.
function rowsOfEvent(number) {
  const row = rows.number.findLastIndex((first) => first && first <= number);
  if (row < 0) return [];
  if (rows.number[row] === number) return rowsWhere((other) => rows.number[other] === number);
  const { period, rounds, text } = phraseOf(row);
  const events = period ? period * rounds : Number(/^runs (\d+) events$/.exec(text)?.[1] ?? 1);
  return number < rows.number[row] + events ? [row] : [];
}

// Many rows share a stack or a sentence, so each of those is searched once.
function rowsWithText(text) {
  const frames = data.frames.map((frame) => frameMatches(frame, text));
  const stacks = data.stacks.map((stack) => stack.some((frame) => frames[frame]));
  const sentences = new Map();
  return rowsWhere((row) => {
    if (stacks[rows.stack[row]] || (has(row, FUTURE) && text === "never ran")) return true;
    const key = rows.what[row] * data.threads.length + rows.thread[row];
    if (!sentences.has(key))
      sentences.set(key, simplified(`${threadName(row)} ${phraseOf(row).text}`).includes(text));
    return sentences.get(key);
  });
}

function find() {
  const text = (search.text = simplified(byId("find").value).trim());
  search.rows = !text ? [] : /^\d+$/.test(text) ? rowsOfEvent(Number(text)) : rowsWithText(text);
}

function showMatches() {
  const total = search.rows.length, hidden = search.rows.filter((row) => !isShown(row)).length;
  const at = includes(search.rows, view.chosen) ? `${lowerBound(search.rows, view.chosen) + 1} of ` : "";
  const count = `${at}${counted(total, "match", "matches")}${hidden ? `, ${hidden} hidden` : ""}`;
  byId("matches").textContent = !search.text ? "" : total ? count : "No match";
  byId("find").setAttribute("aria-invalid", Boolean(search.text) && total === 0);
}

function goToMatch(direction) {
  const row = neighbour(search.rows, view.chosen, direction);
  if (row === undefined) return;
  goTo(row);
  // Where only a caller matches, show that frame, or the match would be out of sight.
  const frames = stackOf(row), matches = (frame) => frame && frameMatches(frame, search.text);
  const plain = /^\d+$/.test(search.text) || matches(frames[rows.frame[row]]) ||
                simplified(`${threadName(row)} ${phraseOf(row).text}`).includes(search.text);
  if (!plain && frames.some(matches)) showDetails(row, frames.findIndex(matches));
}

byId("find").addEventListener("input", () => {
  find();
  redraw();
  remember();
});

byId("find").addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "Enter") goToMatch(event.shiftKey ? -1 : 1);
  else if (event.key === "Escape") scroller.focus();
  else return;
  event.preventDefault();
});
