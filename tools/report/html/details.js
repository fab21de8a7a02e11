// The chosen event: its locks, its stack, and the source around one frame.

const SOURCE_LINES = 7; // on each side, as tools/report/html.c keeps

function showSource(frame) {
  const lines = data.sources[frame?.source], source = byId("source");
  source.replaceChildren();
  if (!lines) return void add(source, "div", "missing", "No source is at hand for this frame.");
  for (let number = frame.line - SOURCE_LINES; number <= frame.line + SOURCE_LINES; number++) {
    if (!(number in lines)) continue;
    const line = add(source, "div", number === frame.line ? "here" : "");
    add(line, "span", "line-number", number);
    add(line, "span", "code", lines[number]);
  }
}

// Unlike scrollIntoView, this moves nothing around the list.
function centre(list, item) {
  if (item) list.scrollTop = item.offsetTop - Math.max(0, list.clientHeight - item.offsetHeight) / 2;
}

function showFrame(frames, depth) {
  [...byId("stack").children].forEach((button, at) => button.classList.toggle("chosen", at === depth));
  showSource(frames[depth]);
  centre(byId("source"), byId("source").querySelector(".here"));
}

function showDetails(row, depth = rows.frame[row]) {
  const number = rows.number[row], title = byId("event"), held = byId("held");
  title.textContent = has(row, FUTURE) ? "Never ran: " : number ? `Event ${number}: ` : "";
  title.append(`${threadName(row)} `);
  addPhrase(title, row, "button");

  const locks = locksOf(row), future = has(row, FUTURE);
  held.textContent = future ? "The failure came first. Would hold " : "Holds ";
  locks.forEach((lock, index) => {
    if (index > 0) held.append(", ");
    addObject(held, phraseOfLock(row, lock), "button");
  });
  if (locks.length === 0) held.append("no lock");
  if (has(row, PREEMPTED)) held.append("; is then preempted");
  held.hidden = !data.was_run; // a trace does not say

  const frames = stackOf(row), stack = byId("stack");
  stack.replaceChildren();
  frames.forEach((frame, index) => {
    const button = add(stack, "button", frame.user ? "" : "system");
    add(button, "span", "function", `#${index} ${frame.function} `);
    add(button, "span", "place", withoutFolder(frame.place));
    button.title = `${frame.function}\n${frame.place}`;
    button.onclick = () => showFrame(frames, index);
  });
  showFrame(frames, depth);
  centre(stack, stack.children[depth]);
}
