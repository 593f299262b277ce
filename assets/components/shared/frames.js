// Shows one frame of figures/frames.py in the markup of parts/live.html. Every number and word comes from Python.
async function unpacked(response) {
  return new Response(response.body.pipeThrough(new DecompressionStream("gzip"))).json();
}

const cutName = (top) => String(top ?? "default");

// The last trace of each chart is its dot.
function withDot(figure, [x, y]) {
  return { ...figure, data: figure.data.with(-1, { ...figure.data.at(-1), x: [x], y: [y] }) };
}

function drawFrame(root, frame, cut, apChart, { onPick, ...hands }) {
  const part = (selector) => root.querySelector(selector);
  drawSliders(part(".ne-sliders"), frame.sliders.with(-1, { ...frame.sliders.at(-1), ...cut.slider }), hands);
  [...frame.tiles, cut.tile].forEach((tile, index) => {
    for (const [name, text] of Object.entries(tile)) part(".ne-tiles").children[index].querySelector(`.ne-${name}`).textContent = text;
  });
  part(".ne-remarks p").textContent = frame.notes;
  const levels = part(".ne-levels");
  if (levels.html !== frame.levels) levels.innerHTML = levels.html = frame.levels;

  const figures = Object.fromEntries(Object.entries(frame.charts).map(([name, figure]) => [name, withDot(figure, cut.dots[name])]));
  figures["ap-against-prevalence"] = apChart && withDot(apChart, frame.ap_dot);
  part(".ne-empty").hidden = Boolean(figures.roc);
  for (const chart of root.querySelectorAll("[data-chart]")) {
    const figure = figures[chart.dataset.chart];
    chart.hidden = !figure;
    if (figure) drawChart(chart, figure, { download: chart.dataset.chart, onPick });
  }
}
