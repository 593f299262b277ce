// Uses: sliders plot frames
// The report. Its frames, charts and maps come packed inside the page.
(async () => {
  const bytes = Uint8Array.from(atob(document.getElementById("data").textContent), (letter) => letter.charCodeAt(0));
  const { live, charts, maps, basemap } = await unpacked(new Response(bytes));
  const root = document.querySelector(".ne-live");
  const now = { ...live };

  function draw() {
    const reel = live.reels[now.level];
    const frame = reel.frames[now.position];
    drawFrame(root, frame, frame.cuts[now.cut] ?? frame.cuts.default, reel.ap_chart, { onMove });
  }
  function onMove(setting, value, position) {
    Object.assign(now, { prevalence: { position }, level: { level: value }, top: { cut: cutName(value) } }[setting]);
    draw();
  }
  document.getElementById("back").onclick = () => (Object.assign(now, live), draw());
  window.drawsOffScreen = true; // or the page would print with blank charts
  draw();
  for (const element of document.querySelectorAll("[data-figure]")) drawChart(element, charts[element.dataset.figure], {});
  for (const element of document.querySelectorAll("[data-map]")) {
    drawMap(element, { ...maps[element.dataset.map], basemap });
    element.addEventListener("wheel", (event) => event.stopImmediatePropagation(), true); // the wheel scrolls the page
  }
})();
