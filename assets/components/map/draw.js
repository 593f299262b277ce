// drawMap(element, data, send): draws figures/map_data.py's MapData in an element that has a size. Call it again with
// new data to update in place. `send`, if given, gets {type: "open", unit} when a mark is clicked. It needs Leaflet
// and paint.js, and fetches nothing unless the reader turns Streets on. Users' names are only ever set as text.
window.drawMap = (() => {
  const STEPS = 10000; // in a degree, as in basemap.py
  const CLOSEST = 18, CLOSEST_FIT = 14.5;
  const make = (tag, className, textContent = "") => Object.assign(document.createElement(tag), { className, textContent });
  const latLngBounds = ([west, south, east, north]) => L.latLngBounds([south, west], [north, east]);

  function decode(steps) {
    const line = [];
    for (let i = 0, x = 0, y = 0; i < steps.length; i += 2) line.push([(y += steps[i + 1]) / STEPS, (x += steps[i]) / STEPS]);
    return line;
  }

  class AlertMap {
    constructor(element) {
      element.classList.add("ne-map");
      this.element = element;
      // Arrow keys belong to the page. With no animation, the basemap and the canvas always agree.
      const options = { zoomSnap: 0, wheelPxPerZoomLevel: 90, maxZoom: CLOSEST, zoomAnimation: false, fadeAnimation: false, keyboard: false, attributionControl: false, trackResize: false, preferCanvas: true };
      this.map = L.map(element, options).setView([0, 0], 2);
      this.canvas = this.map.createPane("marks").appendChild(make("canvas", ""));
      this.lines = L.layerGroup();
      [this.tip, this.key, this.credit, this.note] = ["tip", "key ne-key", "credit", "note"].map((name) => element.appendChild(make("div", `ne-map-${name}`)));
      this.tools = element.appendChild(make("div", "ne-map-tools"));
      const whole = this.tools.appendChild(make("button", "", "Fit"));
      Object.assign(whole, { title: "Back to the first view", onclick: () => this.fit() });
      this.streets = this.tools.appendChild(make("button", "", "Streets"));
      this.streets.onclick = () => this.showStreets(!this.tiles);
      [this.tools, this.credit].forEach(L.DomEvent.disableClickPropagation);
      L.control.scale({ imperial: false }).addTo(this.map);
      this.map.on("move", () => this.paint());
      this.map.on("movestart zoomstart", () => (this.isFitted = false));
      this.map.on("mousemove", (event) => this.point(event.containerPoint));
      this.map.on("mouseout movestart", () => (this.tip.hidden = true));
      this.map.on("click", (event) => this.click(event.containerPoint));
      this.observer = new ResizeObserver(() => this.resize());
      this.observer.observe(element);
      document.fonts?.ready.then(() => this.paint());
    }

    update(data, send) {
      const { isFitted } = this, before = this.data, same = (part) => JSON.stringify(part(before ?? {})) === JSON.stringify(part(data));
      if (before && !before.case && data.case) this.overview = { frame: `${before.frame}`, isFitted, centre: this.map.getCenter(), zoom: this.map.getZoom() };
      Object.assign(this, { data, send, layout: null, isUpdating: true });
      this.tip.hidden = true;
      this.streets.hidden = !data.tiles;
      this.note.textContent = data.note;
      if (!same((each) => each.basemap?.bounds)) this.drawBasemap();
      this.drawKey();
      const isResized = !this.map.getSize().equals([this.element.clientWidth, this.element.clientHeight]);
      this.map.closePopup().invalidateSize({ animate: false });
      const back = before?.case && !data.case && this.overview;
      if (back && back.frame === `${data.frame}` && !back.isFitted) this.map.setView(back.centre, back.zoom, { animate: false });
      else if ((isFitted && isResized) || !same((each) => each.case?.key ?? each.frame)) this.fit();
      this.isUpdating = false;
      this.paint();
    }

    // A case leaves room for its labels, and stays clear of the key.
    fit() {
      const { case: shown, frame } = this.data, top = this.key.offsetTop + this.key.offsetHeight + 20;
      const margins = shown ? { paddingTopLeft: [70, Math.max(top, 50)], paddingBottomRight: [70, 40] } : { padding: [22, 22] };
      if (this.element.clientHeight > top + 80) this.map.fitBounds(latLngBounds(shown?.frame ?? frame), { ...margins, maxZoom: CLOSEST_FIT, animate: false });
      this.isFitted = true;
    }

    resize() {
      const { isFitted } = this, size = this.map.getSize();
      if (!this.data || size.equals([this.element.clientWidth, this.element.clientHeight])) return;
      this.map.invalidateSize({ animate: false });
      if (isFitted) this.fit();
      this.paint();
    }

    drawBasemap() {
      const { basemap, colours } = this.data, quiet = { interactive: false, smoothFactor: 0.8 };
      this.element.style.background = "#eceeef"; // beyond the basemap: neither land nor sea
      this.lines.clearLayers();
      this.lines.addLayer(L.rectangle(latLngBounds(basemap.bounds), { ...quiet, stroke: false, fillColor: colours.sea, fillOpacity: 1 }));
      if (basemap.land.length) this.lines.addLayer(L.polygon(basemap.land.map(decode), { ...quiet, stroke: false, fillColor: colours.land, fillOpacity: 1 }));
      this.lines.addLayer(L.polyline(basemap.roads.map(decode), { ...quiet, color: "#e5e2d9", weight: 1 }));
      this.lines.addLayer(L.polyline(basemap.highways.map(decode), { ...quiet, color: "#d0cab9", weight: 1.8 }));
      this.lines.addTo(this.map);
      this.showStreets(Boolean(this.data.tiles) && sessionStorage.getItem("numosim-eval streets") === "on");
    }

    // The tiles lie over the bundled basemap, which shows wherever they do not load.
    showStreets(isOn) {
      const { tiles, basemap } = this.data;
      this.tiles?.remove();
      this.tiles = null;
      this.hasTiles = false;
      this.credit.textContent = basemap.credit;
      this.streets.ariaPressed = isOn;
      if (!tiles) return;
      sessionStorage.setItem("numosim-eval streets", isOn ? "on" : "");
      this.streets.title = `Loads tiles from ${tiles.url.split("/")[2]}, which then sees where you are looking`;
      if (isOn) {
        const pane = this.map.getPane("streets") ?? this.map.createPane("streets");
        this.tiles = L.tileLayer(tiles.url, { pane, referrerPolicy: "origin" }).addTo(this.map);
        this.tiles.once("tileload", () => ((this.hasTiles = true), this.paint()));
        this.tiles.once("tileerror", () => this.hasTiles || (this.note.textContent = "Street tiles could not be loaded."));
        this.credit.append(" ", Object.assign(make("a", "", tiles.credit), { href: tiles.link, target: "_blank", rel: "noopener" }));
      }
      this.note.textContent = this.data.note;
      this.paint();
    }

    drawKey() {
      const shown = this.data.case, has = (test) => shown?.places.some(test);
      const entries = {
        day: shown?.path.length > 1 && "that day, in order",
        trip: shown?.trip.length > 1 && "this trip",
        "would-be": shown?.would_be.length > 1 && "without the anomaly",
        usual: has((place) => place.training) && "training visits",
        other: has((place) => place.test && !place.label) && "test visits",
      };
      this.key.replaceChildren(...Object.entries(entries).filter(([, words]) => words).map(([name, words]) => {
        const entry = make("span", "", words);
        return entry.prepend(make("i", `ne-key-${name}`)), entry;
      }));
    }

    paint() {
      const { map, data, canvas } = this, size = map.getSize(), zoom = map.getZoom(), ratio = Math.max(devicePixelRatio, 1);
      if (!data || this.isUpdating || !size.x || !size.y) return;
      L.DomUtil.setPosition(canvas, map.containerPointToLayerPoint([0, 0]));
      const [width, height] = [size.x, size.y].map((length) => Math.round(length * ratio));
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      Object.assign(canvas.style, { width: `${size.x}px`, height: `${size.y}px` });
      const pen = Object.assign(canvas.getContext("2d"), { lineJoin: "round" });
      pen.setTransform(ratio, 0, 0, ratio, 0, 0);
      pen.clearRect(0, 0, size.x, size.y);

      // Crowds are formed in the whole world's pixels, once for a zoom, so that they hold still while the map is dragged.
      const project = ([longitude, latitude]) => map.project([latitude, longitude], zoom);
      if (this.layout?.zoom !== zoom) {
        const names = mapPaint.nameBoxes(pen, data.basemap.towns, project, data.marks.unit.length > 300 ? 70 : 42);
        const points = data.marks.longitude.map((longitude, mark) => project([longitude, data.marks.latitude[mark]]));
        this.layout = { zoom, names, crowds: mapPaint.crowdsOf(points, data.marks, names) };
      }
      const corner = map.getPixelBounds().min, inView = (each) => ({ ...each, x: each.x - corner.x, y: each.y - corner.y });
      const origin = this.element.getBoundingClientRect();
      const taken = [this.key, this.credit, this.note, this.tools, ...this.element.querySelectorAll(".leaflet-control")].map((part) => {
        const box = part.getBoundingClientRect();
        return { x: box.x - origin.x, y: box.y - origin.y, w: box.width, h: box.height };
      });
      this.targets = this.layout.crowds.map(inView).filter(({ x, y }) => x > -25 && y > -25 && x < size.x + 25 && y < size.y + 25);
      this.labels = [];
      for (const crowd of this.targets.toReversed()) mapPaint.crowd(pen, crowd, data);
      taken.push(...this.targets.map((crowd) => mapPaint.boxAround(crowd, crowd.radius * 0.8)));
      if (data.case) Object.assign(this, mapPaint.story(pen, data, (spot) => inView(project(spot)), taken, size));
      if (!this.hasTiles) mapPaint.names(pen, this.layout.names.map(inView), data.colours.grey, taken, size);
    }

    targetAt({ x, y }) {
      const distance = (each) => Math.hypot(each.x - x, each.y - y);
      return this.targets?.filter((each) => distance(each) <= each.radius + 3).sort((a, b) => distance(a) - distance(b))[0];
    }

    markLines(mark) {
      const { marks, kinds } = this.data, count = marks.count[mark], kind = kinds[marks.kind[mark]];
      const outcome = count > 1 ? `${mapPaint.number(count)} ${kind.many}` : kind.one;
      return [`${marks.agent[mark]}: ${outcome}`, marks.place[mark], `${count > 1 ? "best rank" : "rank"} ${mapPaint.number(marks.rank[mark])}`];
    }

    linesAbout({ place, marks, counts }) {
      if (place) return [place.name, `Visits: ${place.training} in training, ${place.test} in the test weeks`];
      if (marks.length === 1) return this.markLines(marks[0]);
      return counts.flatMap((count, kind) => (count ? `${mapPaint.number(count)} ${this.data.kinds[kind][count > 1 ? "many" : "one"]}` : []));
    }

    point(at) {
      const target = this.targetAt(at), size = this.map.getSize();
      this.tip.hidden = !target;
      this.element.style.cursor = target?.marks ? "pointer" : "";
      if (!target) return;
      this.tip.textContent = this.linesAbout(target).join("\n");
      this.tip.style.left = `${Math.max(4, Math.min(target.x + 14, size.x - this.tip.offsetWidth - 4))}px`;
      this.tip.style.top = `${target.y > size.y / 2 ? target.y - this.tip.offsetHeight - 14 : target.y + 14}px`;
    }

    // A mark opens its case. A crowd comes apart, or if its marks share one spot, lists them.
    click(at) {
      const found = this.targetAt(at)?.marks, { marks } = this.data;
      const open = (mark) => this.send?.({ type: "open", unit: marks.unit[mark] });
      if (!found) return;
      if (found.length === 1) return open(found[0]);
      const bounds = L.latLngBounds(found.map((mark) => [marks.latitude[mark], marks.longitude[mark]]));
      const zoom = this.map.getZoom();
      if (zoom < CLOSEST && bounds.getSouthWest().distanceTo(bounds.getNorthEast()) > 10) {
        const closer = Math.min(this.map.getBoundsZoom(bounds, false, L.point(120, 120)), zoom + 2.5);
        return this.map.setView(bounds.getCenter(), Math.max(closer, zoom + 1), { animate: false });
      }
      const list = make("div", "ne-map-choice");
      list.append(make("b", "", marks.place[found[0]]));
      for (const mark of found) {
        const [who, , rank] = this.markLines(mark), button = list.appendChild(make("button", "", ` ${who}, ${rank}`));
        button.prepend(make("span", `ne-symbol ne-kind-${marks.kind[mark]}`));
        button.onclick = () => open(mark);
      }
      this.tip.hidden = true;
      L.popup({ maxHeight: 220, maxWidth: 360, closeButton: false }).setLatLng(bounds.getCenter()).setContent(list).openOn(this.map);
    }

    remove() {
      this.observer.disconnect();
      this.data = this.element.alertMap = null;
      this.map.remove();
    }
  }

  return (element, data, send) => {
    element.alertMap ??= new AlertMap(element);
    element.alertMap.update(data, send);
    return element.alertMap;
  };
})();
