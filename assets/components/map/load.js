// Importing this defines drawMap. Its parts are plain scripts, so that a report can hold them inline.
const load = (tag, properties) => new Promise((onload, onerror) => {
  document.head.prepend(Object.assign(document.createElement(tag), { ...properties, onload, onerror }));
});
const url = (name) => new URL(`../${name}`, import.meta.url);

await Promise.all([
  load("link", { rel: "stylesheet", href: url("leaflet/leaflet.css") }),
  load("script", { src: url("leaflet/leaflet.js") }),
  load("script", { src: url("map/paint.js") }),
]);
await load("script", { src: url("map/draw.js") }); // last, so that drawMap works as soon as it exists
