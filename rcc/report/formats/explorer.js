// The interactive plot. Users' names reach the page through textContent alone, and never reach Plotly, which reads
// tags in its labels: the arms' switches and the design's card are our own elements.
(function () {
  "use strict";
  const byId = (name) => document.getElementById(name);
  const data = JSON.parse(byId("explorer-data").textContent);
  const root = byId("explorer"), plot = byId("explorer-plot"), card = byId("explorer-card");
  const ring = byId("explorer-ring");
  const AXES = { reward: "task reward", generation: "generation" };
  const CROWD = 2000;
  const switchedOff = new Set();
  let task = data.tasks[0], axis = task.axes[0];
  // The design on the card. One that was clicked is kept, and pointing at others leaves it there.
  let shown = null, isKept = false;

  function element(tag, text, parent) {
    const made = document.createElement(tag);
    made.textContent = text;
    return parent.appendChild(made);
  }

  function fillSelect(select, labels) {
    select.replaceChildren();
    labels.forEach((label) => element("option", label, select));
    select.parentElement.hidden = labels.length < 2;
  }

  function drawBody(canvas, body, cuts) {
    const rows = body.split("/"), across = rows[0].length;
    const side = canvas.width / Math.max(rows.length, across), pen = canvas.getContext("2d");
    pen.clearRect(0, 0, canvas.width, canvas.height);
    pen.strokeStyle = "#5a5a5a";
    pen.lineWidth = 1;
    rows.forEach((row, y) => [...row].forEach((kind, x) => {
      if (!data.voxels[kind]) return;
      pen.fillStyle = data.voxels[kind].colour;
      pen.fillRect(x * side, y * side, side, side);
      pen.strokeRect(x * side, y * side, side, side);
    }));
    pen.fillStyle = "#d62728";
    for (const cut of cuts.split(" ").filter(Boolean)) {
      const [first, second] = cut.split("|").map(Number);
      const x = (second % across) * side, y = Math.floor(second / across) * side, half = side / 12;
      if (second - first === across) pen.fillRect(x, y - half, side, 2 * half);
      else pen.fillRect(x - half, y, 2 * half, side);
    }
  }

  function show(arm, index, remark = "") {
    const scores = data.scores.map((name, place) => [name, arm.scores[place][index]]);
    const known = scores.filter(([, value]) => value !== null).map(([name, value]) => `${name} ${value.toFixed(2)}`);
    const generation = arm.generation[index] === null ? "" : `, generation ${arm.generation[index]}`;
    const lines = card.querySelector("div");
    lines.replaceChildren();
    element("b", arm.design[index] + (isKept ? " (selected)" : remark), lines);
    element("span", `arm ${arm.name}, seed ${arm.seed[index]}${generation}`, lines);
    element("span", known.join(", "), lines);
    drawBody(card.querySelector("canvas"), arm.body[index], arm.cuts[index]);
    Object.assign(card.dataset, { design: arm.design[index], kept: isKept });
    shown = { arm, index };
  }

  // Our own ring marks the design, since any mark of Plotly's would draw all the points again.
  function placeRing() {
    const along = (value, { range: [low, high] }) => (value === null ? -1 : (value - low) / (high - low));
    const x = along(shown.arm[axis][shown.index], plot.layout.xaxis);
    const y = along(shown.arm.scores[0][shown.index], plot.layout.yaxis);
    const area = plot.querySelector(".nsewdrag").getBoundingClientRect(), stage = plot.getBoundingClientRect();
    ring.hidden = switchedOff.has(shown.arm.name) || [x, y].some((share) => share < 0 || share > 1);
    ring.style.left = `${area.left - stage.left + x * area.width}px`;
    ring.style.top = `${area.bottom - stage.top - y * area.height}px`;
  }

  const placed = (arm) => arm.design.map((_, index) => index)
    .filter((index) => arm[axis][index] !== null && arm.scores[0][index] !== null);

  async function draw() {
    root.dataset.ready = "false";
    const total = task.arms.reduce((sum, arm) => sum + arm.design.length, 0);
    const traces = task.arms.map((arm) => {
      const indices = placed(arm);
      return {
        type: "scatter", mode: "markers", hoverinfo: "none", visible: !switchedOff.has(arm.name), customdata: indices,
        x: indices.map((index) => arm[axis][index]), y: indices.map((index) => arm.scores[0][index]),
        marker: { color: arm.colour, opacity: 0.7, size: total > CROWD ? 4 : 7, symbol: arm.shape },
      };
    });
    const frame = { zeroline: false, automargin: true, gridcolor: "#eee", showline: true, linecolor: "#888" };
    const isShort = traces.every((trace) => trace.x.every((value) => value < 8));
    const layout = {
      margin: { l: 48, r: 8, t: 8, b: 42 }, showlegend: false, hovermode: "closest", hoverdistance: 30,
      font: { family: "system-ui, sans-serif", size: 12 }, uirevision: `${data.tasks.indexOf(task)} ${axis}`,
      // A finger that crosses the plot must scroll the page.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      xaxis: { ...frame, title: { text: AXES[axis] }, dtick: axis === "generation" && isShort ? 1 : undefined },
      yaxis: { ...frame, title: { text: data.upwards } },
    };
    await Plotly.react(plot, traces, layout, { displayModeBar: false, responsive: true, showTips: false });
    const count = (chosen) => chosen.reduce((sum, trace) => sum + trace.x.length, 0);
    const drawn = count(traces.filter((trace) => trace.visible)), lacking = total - count(traces);
    byId("explorer-count").textContent = `${drawn.toLocaleString("en")} of ${total.toLocaleString("en")} designs` +
      ` on ${task.name} are shown` + (lacking ? `; ${lacking.toLocaleString("en")} lack one of the two values.` : ".");
    Object.assign(root.dataset, { points: drawn, ready: "true" });
  }

  function showHighest() {
    let best = null;
    for (const arm of task.arms) {
      arm.scores[0].forEach((score, index) => {
        if (score !== null && (best === null || score > best.score)) best = { score, arm, index };
      });
    }
    isKept = false;
    show(best.arm, best.index, " (the top point)");
  }

  function openTask() {
    const switches = byId("explorer-arms");
    switches.replaceChildren();
    task.arms.forEach((arm) => {
      const label = element("label", "", switches), box = element("input", "", label);
      Object.assign(box, { type: "checkbox", checked: !switchedOff.has(arm.name) });
      box.style.accentColor = arm.colour;
      box.onchange = () => {
        if (box.checked) switchedOff.delete(arm.name); else switchedOff.add(arm.name);
        draw();
      };
      element("span", arm.name, label);
    });
    axis = task.axes[0];
    fillSelect(byId("explorer-axis"), task.axes.map((name) => AXES[name]));
    showHighest();
    return draw();
  }

  fillSelect(byId("explorer-task"), data.tasks.map((each) => each.name));
  byId("explorer-task").onchange = (event) => { task = data.tasks[event.target.selectedIndex]; openTask(); };
  byId("explorer-axis").onchange = (event) => { axis = task.axes[event.target.selectedIndex]; draw(); };
  root.hidden = false;
  openTask().then(() => {
    function choose({ points: [first] }, isClick) {
      const arm = task.arms[first.curveNumber], index = first.customdata;
      if (isKept && !isClick) return;
      isKept = isClick && !(isKept && arm === shown.arm && index === shown.index);
      show(arm, index);
      placeRing();
    }
    placeRing();
    plot.on("plotly_afterplot", placeRing);
    plot.on("plotly_hover", (event) => choose(event, false));
    plot.on("plotly_click", (event) => choose(event, true));
  });
})();
