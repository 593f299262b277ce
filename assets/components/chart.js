// Uses: plot
export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector(".ne-chart") ?? parentElement.appendChild(document.createElement("div"));
  root.className = "ne-chart";
  const onPick = (value) => data.clickable && setStateValue("message", { id: Math.random(), value });
  drawChart(root, data.figure, { download: data.download, onPick });
  return () => closeCharts(parentElement);
}
