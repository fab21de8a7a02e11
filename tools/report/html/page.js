// Starts the page, and joins its parts: the header, the controls, the keys and the browser's history.

const failures = rowsWhere((row) => has(row, FAILURE));
const nearestShown = (row) => view.shown[lowerBound(view.shown, row)] ?? view.shown.at(-1);

function redraw() {
  drawLanes();
  drawOverview();
  showMatches();
  showMarks();
}

// After a change to which rows are shown. The line of row `anchor` stays where it is on the screen.
function refresh(anchor = view.chosen) {
  const offset = Math.max(0, lineOf(anchor)) * ROW - scroller.scrollTop;
  listLines();
  listLanes();
  layOutLanes();
  scroller.scrollTop = lineOf(anchor) * ROW - offset;
  byId("all").checked = view.all;
  byId("count").textContent = `${view.shown.length} of ${counted(rowCount, "row")}`;
  byId("fold").hidden = view.all || !view.opened.includes(1);
  redraw();
}

function choose(row) {
  if (row !== view.chosen || !byId("event").textContent) showDetails((view.chosen = row));
  drawLanes();
  showMatches();
  remember();
}

function goTo(row) {
  if (row === undefined) return;
  if (!isShown(row)) {
    view.opened[row] = 1;
    refresh();
  }
  scrollToRow(row);
  choose(row);
}

function openGap(first, end) {
  view.opened.fill(1, first, end);
  refresh(first);
}

function showAll(all) {
  view.all = all;
  view.opened.fill(0);
  refresh();
  goTo(nearestShown(view.chosen));
}

// ---- History ----

// A browser would restore the checkbox after this script has drawn the rows, and tell nobody. So the
// controls have autocomplete="off", and the page keeps its own state with its entry in the history.
const stamp = `${rowCount} ${data.message}`; // the file may have been written anew since

function remember() {
  try {
    history.replaceState({ stamp, all: view.all, chosen: view.chosen, find: byId("find").value }, "");
  } catch {
    // Some browsers refuse this when it is called often. The page then returns to an earlier state.
  }
}

function restore() {
  const saved = history.state?.stamp === stamp ? history.state : {};
  view.all = saved.all ?? false;
  byId("find").value = saved.find ?? "";
  find();
  refresh(0);
  goTo(saved.chosen ?? data.cause[0]?.first ?? failures.at(-1) ?? view.shown[0]);
}

// ---- Start ----

const keys = {
  ArrowDown: () => goTo(view.shown[lowerBound(view.shown, view.chosen + 1)]),
  ArrowUp: () => goTo(view.shown[lowerBound(view.shown, view.chosen) - 1]),
  n: () => goTo(neighbour(runStarts(), view.chosen, 1)),
  p: () => goTo(neighbour(runStarts(), view.chosen, -1)),
  f: () => goTo(neighbour(failures, view.chosen, 1)),
  m: () => rowCount && mark(phraseOf(view.chosen)),
  Escape: () => mark(undefined),
  "/": () => (byId("find").focus(), byId("find").select()),
};

document.addEventListener("keydown", (event) => {
  const typing = event.target === byId("find") || event.ctrlKey || event.metaKey || event.altKey;
  if (typing || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
});

document.title = `${data.kind}: ${data.message}`;
for (const id of ["kind", "message", "command", "output"]) byId(id).textContent = data[id];
byId("printed").hidden = !data.output;
data.cause.forEach((pair, index) => {
  const line = add(byId("cause"), "p", "");
  const badge = add(line, "button", "badge", index + 1);
  badge.onclick = () => goTo(view.chosen === pair.first ? pair.then : pair.first);
  line.append(pair.text);
});
for (const note of data.notes) add(byId("cause"), "p", "", note);

byId("next").onclick = keys.n;
byId("previous").onclick = keys.p;
byId("failure").onclick = keys.f;
byId("failure").disabled = failures.length === 0;
byId("all").onchange = (event) => showAll(event.target.checked);
byId("fold").onclick = () => showAll(false);
byId("legend").open = !matchMedia("(max-width: 900px)").matches; // as in page.css
scroller.onscroll = drawLanes;
restore();
// A page that comes back from the cache is as it was left, but some browsers then reset its controls.
addEventListener("pageshow", (event) => event.persisted && restore());
new ResizeObserver(() => (layOutLanes(), redraw())).observe(scroller);
