// The map alone. `data` is {map: MapData, height: any CSS length}.
export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector("[data-map]") ?? parentElement.appendChild(document.createElement("div"));
  root.dataset.map = "";
  root.style.height = data.height;
  const send = (value) => setStateValue("message", { id: Math.random(), value });
  import(`${location.origin}/assets/components/map/load.js`).then(() => root.isConnected && drawMap(root, data.map, send));
  return () => setTimeout(() => root.isConnected || root.alertMap?.remove()); // it is also called when overtaken
}
