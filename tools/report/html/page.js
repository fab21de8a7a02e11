// Draws the schedule that tools/report/html.c wrote into #data. Only the rows in view exist as
// elements, and every string from the program goes through textContent.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const { rows } = data;
const ROW = 22, GUTTER = 64, LOCK = 5, LOCKS_DRAWN = 3, NARROWEST_LANE = 250, SOURCE_LINES = 7;
const MATTERS = 1, FAILURE = 2, FUTURE = 4, PREEMPTED = 8; // as enum rb_row_flag

let shown = []; // the rows that pass the filter
let lanes = new Map(); // thread -> { index, rows }
let laneWidth = NARROWEST_LANE;
let chosen = 0;

const byId = (id) => document.getElementById(id);
const scroller = byId("scroller");

function add(parent, tag, className, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.className = className;
  child.textContent = text;
  return child;
}

function box(className, left, top, width, height, text) {
  const child = add(byId("rows"), "div", className, text);
  child.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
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

const colour = (number) => `hsl(${(215 + number * 137) % 360} 55% 52%)`;
const what = (row) => data.texts[rows.what[row]];
const stackOf = (row) => data.stacks[rows.stack[row]].map((frame) => data.frames[frame]);
const placeOf = (row) => stackOf(row)[rows.frame[row]]?.place ?? "";
const locksOf = (row) => data.lock_sets[rows.locks[row]];
const laneLeft = (thread) => GUTTER + lanes.get(thread).index * laneWidth;
const pairsOf = (row) =>
  data.cause.flatMap((pair, index) => (pair.first === row || pair.then === row ? [index + 1] : []));

// ---- The lanes ----

function layOut() {
  const all = byId("all").checked;
  shown = [...rows.flags.keys()].filter((row) => all || rows.flags[row] & MATTERS);
  const threads = [...new Set(shown.map((row) => rows.thread[row]))].sort((a, b) => a - b);
  lanes = new Map(threads.map((thread, index) => [thread, { index, rows: [] }]));
  rows.thread.forEach((thread, row) => lanes.get(thread)?.rows.push(row));

  byId("rows").style.height = `${shown.length * ROW + ROW}px`;
  laneWidth = Math.max(NARROWEST_LANE, Math.floor((scroller.clientWidth - GUTTER) / lanes.size));
  byId("lanes").replaceChildren();
  add(byId("lanes"), "div", "").style.width = `${GUTTER}px`;
  for (const thread of threads) {
    const head = add(byId("lanes"), "div", "", data.threads[thread]);
    head.style.width = `${laneWidth}px`;
    head.style.borderColor = colour(thread);
  }
  byId("lanes").style.width = byId("rows").style.width = `${GUTTER + lanes.size * laneWidth}px`;
  byId("count").textContent = `${shown.length} of ${rows.flags.length} rows`;
  drawOverview();
}

// A thread keeps its locks while others run, so its bars go on through their rows.
function drawLocks(row, top) {
  for (const [thread, lane] of lanes) {
    const latest = lane.rows[lowerBound(lane.rows, row + 1) - 1];
    if (latest === undefined) continue;
    locksOf(latest).slice(0, LOCKS_DRAWN).forEach((lock, depth) => {
      const bar = box("lock", laneLeft(thread) + 3 + depth * LOCK, top, LOCK - 1, ROW);
      bar.style.background = colour(lock + 3);
      bar.title = `${data.threads[thread]} holds ${data.texts[lock]}`;
    });
  }
}

function drawRow(position) {
  const row = shown[position], thread = rows.thread[row], flags = rows.flags[row];
  const top = position * ROW, previous = shown[position - 1], inset = 4 + LOCKS_DRAWN * LOCK;
  if (previous !== undefined && rows.thread[previous] !== thread) {
    const rule = box("switch", 0, top, GUTTER + lanes.size * laneWidth, 1);
    rule.classList.toggle("preempted", Boolean(rows.flags[previous] & PREEMPTED));
  }
  box("number", 0, top, GUTTER, ROW, rows.number[row] || "");
  drawLocks(row, top);

  const cell = box("event", laneLeft(thread) + inset, top + 1, laneWidth - inset - 4, ROW - 2);
  for (const pair of pairsOf(row)) add(cell, "span", "badge", pair);
  add(cell, "span", "what", what(row));
  add(cell, "span", "place", placeOf(row).split("/").pop());
  cell.title = `${what(row)}\n${placeOf(row)}`;
  cell.classList.toggle("minor", !(flags & MATTERS));
  cell.classList.toggle("future", Boolean(flags & FUTURE));
  cell.classList.toggle("failure", Boolean(flags & FAILURE));
  cell.classList.toggle("cause", pairsOf(row).length > 0);
  cell.classList.toggle("chosen", row === chosen);
  cell.onclick = () => choose(row);
}

function drawArrow(pair) {
  const namespace = "http://www.w3.org/2000/svg";
  const [from, to] = [pair.first, pair.then].map((row) => laneLeft(rows.thread[row]));
  const [y0, y1] = [pair.first, pair.then].map((row) => (lowerBound(shown, row) + 0.5) * ROW);
  const near = 4 + LOCKS_DRAWN * LOCK, far = laneWidth - 4, way = to > from ? 1 : -1;
  const x0 = from + (to >= from ? far : near), x1 = to + (to > from ? near : far);
  const bend = to === from ? x0 + 30 : x0 + 30 * way;
  const path = document.createElementNS(namespace, "path");
  path.setAttribute("d", `M${x0} ${y0} C${bend} ${y0} ${x1 - 30 * way} ${y1} ${x1} ${y1}` +
                         `m${-7 * way} -4 l${7 * way} 4 l${-7 * way} 4`);
  byId("rows").appendChild(document.createElementNS(namespace, "svg")).appendChild(path);
}

function draw() {
  const first = Math.max(0, Math.floor(scroller.scrollTop / ROW) - 1);
  const end = Math.min(shown.length, first + Math.ceil(scroller.clientHeight / ROW) + 2);
  byId("rows").replaceChildren();
  for (const thread of lanes.keys()) box("rule", laneLeft(thread), first * ROW, 1, (end - first) * ROW);
  for (let position = first; position < end; position++) drawRow(position);
  data.cause.forEach(drawArrow);
}

function drawOverview() {
  const canvas = byId("overview"), pen = canvas.getContext("2d");
  const width = (canvas.width = canvas.clientWidth), height = (canvas.height = canvas.clientHeight);
  const step = height / shown.length, lane = width / lanes.size;
  const style = getComputedStyle(canvas);
  shown.forEach((row, position) => {
    const thread = rows.thread[row];
    pen.fillStyle = colour(thread);
    pen.fillRect(lanes.get(thread).index * lane + lane / 4, position * step, lane / 2, Math.max(step, 1));
  });
  const mark = (row, name) => {
    pen.fillStyle = style.getPropertyValue(name);
    pen.fillRect(0, Math.min((lowerBound(shown, row) + 0.5) * step, height - 3), width, 3);
  };
  for (const pair of data.cause) [pair.first, pair.then].forEach((row) => mark(row, "--cause"));
  for (const row of shown) if (rows.flags[row] & FAILURE) mark(row, "--failure");
}

// ---- The chosen event ----

function showSource(frame) {
  const lines = data.sources[frame?.source], source = byId("source");
  source.replaceChildren();
  if (!lines) return void add(source, "div", "", " No source is at hand for this frame.");
  for (let line = frame.line - SOURCE_LINES; line <= frame.line + SOURCE_LINES; line++)
    if (line in lines)
      add(source, "div", line === frame.line ? "here" : "", `${String(line).padStart(5)}  ${lines[line]}`);
}

function showStack(row, depth) {
  const frames = stackOf(row);
  byId("stack").replaceChildren();
  frames.forEach((frame, index) => {
    const label = `#${index} ${frame.function}  ${frame.place}`;
    const button = add(byId("stack"), "button", index === depth ? "chosen" : "", label);
    button.onclick = () => showStack(row, index);
  });
  showSource(frames[depth]);
}

function choose(row) {
  chosen = row;
  const number = rows.number[row], locks = locksOf(row).map((lock) => data.texts[lock]);
  byId("event").textContent =
    `${number ? `Event ${number}: ` : ""}${data.threads[rows.thread[row]]} ${what(row)}`;
  byId("held").textContent = locks.length ? `Holds ${locks.join(", ")}` : "Holds no lock";
  showStack(row, rows.frame[row]);
  draw();
}

function goTo(row) {
  if (row === undefined || row < 0) return;
  if (shown[lowerBound(shown, row)] !== row) {
    byId("all").checked = true;
    layOut();
  }
  const top = lowerBound(shown, row) * ROW, left = laneLeft(rows.thread[row]);
  const { scrollTop, scrollLeft, clientWidth, clientHeight } = scroller;
  if (top < scrollTop || top > scrollTop + clientHeight - 3 * ROW)
    scroller.scrollTop = top - clientHeight / 3;
  if (left < scrollLeft || left + laneWidth > scrollLeft + clientWidth)
    scroller.scrollLeft = left + laneWidth - clientWidth;
  choose(row);
}

// The nearest shown row in `direction` (1 or -1) whose position passes `test`, going round.
function seek(direction, test) {
  const start = lowerBound(shown, chosen);
  for (let step = 1; step <= shown.length; step++) {
    const position = (start + direction * step + shown.length) % shown.length;
    if (test(position)) return shown[position];
  }
}

const startsRun = (position) => rows.thread[shown[position]] !== rows.thread[shown[position - 1]];

function find(text) {
  const wanted = text.trim().toLowerCase();
  const row = /^\d+$/.test(wanted)
    ? rows.number.findLastIndex((number) => number && number <= Number(wanted))
    : seek(1, (at) => `${what(shown[at])} ${placeOf(shown[at])}`.toLowerCase().includes(wanted));
  byId("find").setCustomValidity(row >= 0 ? "" : "No shown event matches");
  byId("find").reportValidity();
  goTo(row);
}

// ---- Start ----

const failure = rows.flags.findLastIndex((flags) => flags & FAILURE);
const keys = {
  ArrowDown: () => goTo(shown[lowerBound(shown, chosen + 1)]),
  ArrowUp: () => goTo(shown[lowerBound(shown, chosen) - 1]),
  n: () => goTo(seek(1, startsRun)),
  p: () => goTo(seek(-1, startsRun)),
  f: () => goTo(failure),
};

document.title = `${data.kind}: ${data.message}`;
for (const id of ["kind", "message", "command", "output"]) byId(id).textContent = data[id];
byId("printed").hidden = !data.output;
data.cause.forEach((pair, index) => {
  const line = add(byId("cause"), "p", "");
  const badge = add(line, "button", "badge", index + 1);
  badge.onclick = () => goTo(chosen === pair.first ? pair.then : pair.first);
  line.append(pair.text);
});
for (const note of data.notes) add(byId("cause"), "p", "", note);

function refresh() {
  layOut();
  goTo(shown[Math.min(lowerBound(shown, chosen), shown.length - 1)]);
}

byId("next").onclick = keys.n;
byId("previous").onclick = keys.p;
byId("failure").onclick = keys.f;
byId("all").onchange = window.onresize = refresh;
byId("find").onkeydown = (event) => event.key === "Enter" && find(event.target.value);
byId("overview").onclick = (event) =>
  goTo(shown[Math.floor((event.offsetY / event.target.clientHeight) * shown.length)]);
scroller.onscroll = draw;
document.onkeydown = (event) => {
  if (event.target === byId("find") || event.ctrlKey || event.metaKey || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
};

chosen = data.cause[0]?.first ?? Math.max(failure, 0);
refresh();
