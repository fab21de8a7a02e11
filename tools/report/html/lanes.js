// Draws the lines of the view: a gutter with the event's number and place, then a lane a thread. Only
// the lines in sight exist as elements.

const ROW = 22, LOCK = 5, LOCKS_DRAWN = 3, INSET = 4 + LOCKS_DRAWN * LOCK;
const PADDING = 14, BADGE = 26, ARROW_ROOM = 24, NARROWEST_LANE = 76;
const LONGEST_PLACE = 32; // in characters; the start of a longer one is cut

const scroller = byId("scroller");
let lanes = new Map(); // thread -> { index, left, width, need, rows }
let gutter = 0, letter = 0; // widths
let brief = false; // names are drawn without their namespaces

function widthOf(text, element) {
  const pen = byId("overview").getContext("2d"), style = getComputedStyle(element);
  pen.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
  return pen.measureText(text).width;
}

function measureGutter() {
  let place = "place".length, number = "event".length;
  for (const row of view.shown) {
    number = Math.max(number, numberText(row).length);
    if (placeOf(row).length > place) place = Math.max(place, withoutFolder(placeOf(row)).length);
  }
  const numberWidth = Math.ceil(number * letter) + 16;
  scroller.style.setProperty("--number", `${numberWidth}px`);
  return numberWidth + Math.ceil(Math.min(place, LONGEST_PLACE) * letter) + 12;
}

function eventWidth(row) {
  const { text, object } = phraseOf(row);
  const saved = brief && object !== undefined ? data.texts[object].length - briefNames[object].length : 0;
  const badges = causeRows.includes(row) ? pairsOf(row).length : 0;
  return Math.ceil((text.length - saved) * letter) + badges * BADGE + PADDING;
}

// A title of two lines is broken at a space, if it has one.
function titleWidth(title, lines) {
  const width = (text) => Math.ceil(widthOf(text, byId("lanes")));
  const broken = lines === 1 ? [] : [...title.matchAll(/ /g)].map(({ index }) =>
    Math.max(width(title.slice(0, index)), width(title.slice(index + 1))));
  return Math.max(NARROWEST_LANE, Math.min(width(title), ...broken) + 18);
}

// A line has one event, which may reach over the lanes to its right. So lanes that do not fit are
// narrowed, and no name is cut. Returns the width of it all.
function placeLanes(titleLines) {
  for (const lane of lanes.values()) lane.need = 0;
  for (const row of view.shown) {
    const lane = lanes.get(rows.thread[row]);
    lane.need = Math.max(lane.need, INSET + eventWidth(row) + 6);
  }
  const titles = [...lanes.keys()].map((thread) => titleWidth(data.threads[thread], titleLines));
  const place = (widest, extra) => {
    let left = gutter, right = gutter;
    for (const lane of lanes.values()) {
      const width = Math.max(titles[lane.index], Math.min(lane.need, widest)) + extra;
      Object.assign(lane, { left, width });
      right = Math.max(right, left + lane.need, left + width);
      left += width;
    }
    return right + ARROW_ROOM;
  };
  const room = scroller.clientWidth, spare = room - place(Infinity, 0);
  scroller.classList.toggle("staggered", spare < 0);
  if (spare >= 0) return place(Infinity, Math.floor(spare / lanes.size));
  let widest = room;
  while (widest > NARROWEST_LANE && place(widest, 0) > room) widest -= 4;
  return place(widest, 0);
}

function listLanes() {
  const threads = [...new Set(view.shown.map((row) => rows.thread[row]))].sort((a, b) => a - b);
  lanes = new Map(threads.map((thread, index) => [thread, { index, rows: [] }]));
  rows.thread.forEach((thread, row) => lanes.get(thread)?.rows.push(row));
  letter = widthOf("0", byId("rows"));
  gutter = measureGutter();
  byId("rows").style.height = `${(view.lines.length + 1) * ROW}px`;
}

function layOutLanes() {
  // Each way is more compact than the one before. What the last cannot fit is scrolled to.
  let width = 0;
  for (const way of [{ titleLines: 1 }, { titleLines: 2 }, { titleLines: 2, brief: true }]) {
    brief = Boolean(way.brief);
    width = placeLanes(way.titleLines);
    if (width <= scroller.clientWidth) break;
  }
  scroller.style.setProperty("--gutter", `${gutter}px`);
  scroller.style.setProperty("--width", `${Math.max(width, scroller.clientWidth)}px`);
  scroller.classList.toggle("roomy", 2 * gutter < scroller.clientWidth);
  byId("lanes").replaceChildren();
  addGutter(byId("lanes"), "event", "place");
  for (const [thread, lane] of lanes) {
    const head = add(byId("lanes"), "div", "lane", data.threads[thread]);
    head.style.cssText = `width:${lane.width}px;border-color:${colour(thread)}`;
  }
}

// ---- Lines ----

const numberText = (row) => (has(row, FUTURE) ? "never ran" : String(rows.number[row] || ""));
const lockColour = (lock) => `hsl(${205 + ((lock * 47) % 130)} 55% 52%)`; // never that of the arrows

function addGutter(line, number, place) {
  const cell = add(line, "div", "gutter");
  add(cell, "span", "number", number);
  add(add(cell, "span", "place"), "bdi", "", place);
}

// A thread keeps its locks while others run, so its bars go on through their rows.
function drawLocks(line, row) {
  for (const [thread, lane] of lanes) {
    const latest = lane.rows[lowerBound(lane.rows, row + 1) - 1];
    if (latest === undefined) continue;
    locksOf(latest).slice(0, LOCKS_DRAWN).forEach((lock, depth) => {
      const bar = add(line, "div", "lock");
      bar.style.cssText = `left:${lane.left + 3 + depth * LOCK}px;background:${lockColour(lock)}`;
      bar.title = `${data.threads[thread]} holds ${data.texts[lock]}`;
      bar.onclick = () => mark(lock);
    });
  }
}

function drawRow(line, row) {
  const lane = lanes.get(rows.thread[row]), pairs = pairsOf(row);
  const before = view.shown[lowerBound(view.shown, row) - 1];
  line.classList.toggle("switch", before !== undefined && rows.thread[before] !== rows.thread[row]);
  line.classList.toggle("preempted", has(row, PREEMPTED));
  line.classList.toggle("future", has(row, FUTURE));
  line.classList.toggle("found", includes(search.rows, row));
  line.classList.toggle("chosen", row === view.chosen);
  line.onclick = () => choose(row);
  addGutter(line, numberText(row), withoutFolder(placeOf(row)));
  drawLocks(line, row);

  const cell = add(line, "div", "event");
  cell.style.cssText = `left:${lane.left + INSET}px;min-width:${lane.width - INSET - 6}px;` +
                       `--thread:${colour(rows.thread[row])}`;
  for (const pair of pairs) add(cell, "span", "badge", pair);
  addPhrase(add(cell, "span", "what"), row, "span", brief ? briefNames : data.texts);
  cell.title = `${threadName(row)} ${phraseOf(row).text}\n${placeOf(row)}`;
  cell.classList.toggle("minor", !has(row, MATTERS));
  cell.classList.toggle("failure", has(row, FAILURE));
  cell.classList.toggle("stale", has(row, STALE));
  cell.classList.toggle("cause", pairs.length > 0);
  cell.classList.toggle("marked", includes(marks.rows, row));
}

function drawGap(line, index) {
  const first = view.lines[index], end = endOfLine(index), gap = gapAt(index);
  const found = countBetween(search.rows, first, end), marked = countBetween(marks.rows, first, end);
  line.classList.add("gap");
  line.classList.toggle("eventful", gap.writes + gap.switches > 0);
  line.classList.toggle("of-cause", gap.writesCause);
  line.title = `${gap.text}\nClick to show`;
  line.onclick = () => openGap(first, end);
  const label = add(line, "div", "label");
  add(label, "span", "number", "⋯");
  if (found) add(label, "span", "tally found", `${found} found`);
  if (marked) add(label, "span", "tally marked", `${marked} marked`);
  add(label, "span", "summary", gap.text);
}

// It joins the facing edges of two events, or goes round on the right if one lies above the other.
function drawArrow(pair, index) {
  const namespace = "http://www.w3.org/2000/svg";
  const [from, to] = [pair.first, pair.then].map((row) => {
    const lane = lanes.get(rows.thread[row]);
    const left = lane.left + INSET, right = Math.max(lane.left + lane.width - 6, left + eventWidth(row));
    return { left, right, y: (lineOf(row) + 0.5) * ROW };
  });
  const leaves = to.right <= from.left ? -1 : 1, arrives = from.right <= to.left ? -1 : 1;
  const x0 = leaves > 0 ? from.right : from.left, x1 = arrives > 0 ? to.right : to.left;
  const bend = ARROW_ROOM + 2 * index, outside = Math.max(x0, x1) + bend;
  const [c0, c1] = leaves === arrives ? [outside, outside] : [x0 + leaves * bend, x1 + arrives * bend];
  const path = document.createElementNS(namespace, "path");
  path.setAttribute("d", `M${x0} ${from.y} C${c0} ${from.y} ${c1} ${to.y} ${x1} ${to.y}` +
                         `m${7 * arrives} -4 l${-7 * arrives} 4 l${7 * arrives} 4`);
  path.classList.toggle("missed", has(pair.then, STALE));
  byId("rows").appendChild(document.createElementNS(namespace, "svg")).appendChild(path);
}

function drawLanes() {
  const first = Math.max(0, Math.floor(scroller.scrollTop / ROW) - 1);
  const end = Math.min(view.lines.length, first + Math.ceil(scroller.clientHeight / ROW) + 2);
  byId("rows").replaceChildren();
  for (const lane of lanes.values())
    add(byId("rows"), "div", "rule").style.cssText =
      `left:${lane.left}px;top:${first * ROW}px;height:${(end - first) * ROW}px`;
  for (let index = first; index < end; index++) {
    const line = add(byId("rows"), "div", "line"), row = view.lines[index];
    line.style.top = `${index * ROW}px`;
    if (isShown(row)) drawRow(line, row);
    else drawGap(line, index);
  }
  data.cause.forEach(drawArrow);
}

function scrollToRow(row) {
  const top = lineOf(row) * ROW, lane = lanes.get(rows.thread[row]);
  const { scrollTop, scrollLeft, clientWidth, clientHeight } = scroller;
  const height = clientHeight - byId("lanes").offsetHeight;
  if (top < scrollTop || top + ROW > scrollTop + height) scroller.scrollTop = top - height / 3;
  const covered = scroller.classList.contains("roomy") ? gutter : 0;
  const least = lane.left + INSET + eventWidth(row) - clientWidth, most = lane.left - covered;
  scroller.scrollLeft = Math.min(Math.max(scrollLeft, least), most);
}
