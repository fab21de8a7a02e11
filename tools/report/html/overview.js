// The strip beside the lanes: all the lines of the view at once, and where the notable ones are.

function drawOverview() {
  const canvas = byId("overview"), pen = canvas.getContext("2d"), style = getComputedStyle(canvas);
  const width = (canvas.width = canvas.clientWidth), height = (canvas.height = canvas.clientHeight);
  const step = height / view.lines.length, TICK = 6, lane = (width - 2 * TICK) / lanes.size;

  const painted = new Map(); // thread -> the last pixel row; many lines may share one
  view.lines.forEach((row, line) => {
    const thread = rows.thread[row], y = Math.floor(line * step);
    if (!isShown(row) || painted.get(thread) === y) return;
    painted.set(thread, y);
    pen.fillStyle = colour(thread);
    pen.fillRect(TICK + (lanes.get(thread).index + 0.2) * lane, y, 0.6 * lane, Math.ceil(step));
  });

  const tick = (notable, colourName, left, length) => {
    pen.fillStyle = style.getPropertyValue(colourName);
    for (const y of new Set(notable.map((row) => Math.floor((lineOf(row) + 0.5) * step))))
      pen.fillRect(left, Math.min(y, height - 3), length, 3);
  };
  tick(causeRows, "--cause", TICK, width - 2 * TICK);
  tick(failures, "--failure", TICK, width - 2 * TICK);
  tick(search.rows, "--found", 0, TICK);
  tick(marks.rows, "--marked", width - TICK, TICK);
}

byId("overview").onclick = (event) => {
  const line = Math.floor((event.offsetY / event.target.clientHeight) * view.lines.length);
  goTo(nearestShown(view.lines[line]));
};
