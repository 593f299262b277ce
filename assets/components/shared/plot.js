// A plotly chart that updates in place, so that it neither blinks nor loses its zoom.
const AT_ONCE = { mode: "immediate", transition: { duration: 0 }, frame: { duration: 0, redraw: false } };
const CATCH_UP_MILLISECONDS = 100;

function plotlyReady() {
  return (window.plotlyLoaded ??= window.Plotly ? Promise.resolve() : new Promise((onload) => {
    document.head.append(Object.assign(document.createElement("script"), { src: "/plotly.min.js", onload }));
  }));
}

// A copy of a layout, with its type and margins scaled.
function scaled(layout, factor) {
  const isLength = (key, value) => typeof value === "number" && ["size", "l", "r", "t", "b"].includes(key);
  return JSON.parse(JSON.stringify(layout), (key, value) => (isLength(key, value) ? value * factor : value));
}

function saveAsSvg(plot, filename) {
  const layout = scaled(plot.layout, 1 / plot.growth);
  const { layout: forPaper, width } = layout.meta;
  const data = plot.data.map((trace) => ({ ...trace, ...trace.meta }));
  Plotly.downloadImage({ data, layout: { ...layout, ...forPaper } }, { format: "svg", filename, width, height: 440 });
}

// Moves a trace's line or dot on screen, and says whether it could. Plotly would first reread every trace.
function sketch(plot, { x, y, mode, line }, index) {
  const { xaxis, yaxis } = plot._fullLayout;
  const shapes = plot.querySelectorAll(`.scatterlayer .trace${plot._fullData[index].uid} path`);
  const points = x.map((_, at) => [xaxis.c2p(x[at], true), yaxis.c2p(y[at], true)]);
  if (mode === "none" || shapes.length !== 1 || !points.flat().every(Number.isFinite)) return false;
  const steps = points.slice(1).map(([across, down]) => (line?.shape === "vh" ? `V${down}H${across}` : `L${across},${down}`));
  if (mode === "lines") shapes[0].setAttribute("d", `M${points[0]}${steps.join("")}`);
  else shapes[0].setAttribute("transform", `translate(${points[0]})`);
  return true;
}

// Tells plotly of the sketched points, for hovering, zooming and downloads.
function catchUp(plot) {
  const data = plot.drawn.map(({ x, y, customdata = null, hovertemplate }) => ({ x, y, customdata, hovertemplate }));
  if (plot.data) Plotly.animate(plot, { data }, AT_ONCE).catch(() => {}); // it rejects if overtaken
}

// During a drag only points move, within fixed axes.
async function paint(root, plot) {
  await plotlyReady();
  const figure = plot.pending;
  if (!figure || !plot.room || (plot.data && !plot.onScreen && !window.drawsOffScreen)) return; // it is drawn when it scrolls into view
  plot.pending = null;
  const { data: traces, layout } = figure;
  const look = JSON.stringify([layout, traces.map(({ x, y, customdata, hovertemplate, ...rest }) => rest)]);
  const moved = traces.flatMap((trace, index) => (trace === plot.drawn?.[index] ? [] : [index]));
  const onlyPointsMoved = look === plot.look && layout.uirevision;
  [plot.look, plot.drawn] = [look, traces];
  clearTimeout(plot.catchingUp);
  if (onlyPointsMoved) {
    if (!moved.every((index) => sketch(plot, traces[index], index))) return catchUp(plot);
    plot.catchingUp = setTimeout(catchUp, CATCH_UP_MILLISECONDS, plot);
    return;
  }
  plot.growth = parseFloat(getComputedStyle(document.documentElement).fontSize) / 16; // on a projector
  const sized = { ...scaled(layout, plot.growth), width: plot.room, height: root.clientHeight };
  await Plotly.react(plot, traces.map((trace) => ({ ...trace })), sized, { displayModeBar: false, showTips: false });
  plot.removeAllListeners("plotly_click");
  plot.on("plotly_click", ({ points: [point] }) => point.customdata && plot.onPick?.(point.customdata));
}

function drawChart(root, figure, { download, onPick }) {
  if (!root.firstChild) root.innerHTML = '<div></div><button title="Download as SVG">SVG</button>';
  const [plot, button] = root.children;
  root.style.height = `${figure.layout.height / 16}rem`;
  button.hidden = !download;
  button.onclick = () => saveAsSvg(plot, download);
  Object.assign(plot, { pending: figure, onPick });
  plot.observers ??= [
    new IntersectionObserver((entries) => {
      plot.onScreen = entries.at(-1).isIntersecting;
      paint(root, plot);
    }),
    new ResizeObserver(() => {
      plot.room = root.clientWidth;
      const size = { width: plot.room, height: root.clientHeight };
      if (plot.layout && plot.room && (plot.layout.width !== size.width || plot.layout.height !== size.height)) Plotly.relayout(plot, size);
      paint(root, plot);
    }),
  ].map((observer) => (observer.observe(root), observer));
  paint(root, plot);
}

// Streamlit also asks for this when a redraw is overtaken, and the charts are then still on the page.
async function closeCharts(parent) {
  await new Promise((later) => setTimeout(later));
  if (parent.isConnected) return;
  for (const plot of parent.querySelectorAll(".ne-chart > div")) {
    plot.observers.forEach((observer) => observer.disconnect());
    window.Plotly?.purge(plot);
  }
}
