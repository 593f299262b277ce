// What is drawn over the basemap, on one canvas and in pixels: marks, crowds of marks, a case, and names.
window.mapPaint = (() => {
  const FONT = '"Source Sans", "Source Sans Pro", system-ui, sans-serif';
  const NEAR = 19, FAR = 50; // pixels between glyphs where marks are few, and where they are many
  const number = (count) => count.toLocaleString("en-US");
  const short = (count) => (count < 1000 ? `${count}` : `${(count / 1000).toFixed(count < 9950 ? 1 : 0)}k`);
  const boxAround = ({ x, y }, radius) => ({ x: x - radius, y: y - radius, w: 2 * radius, h: 2 * radius });
  const overlap = (a, b) => a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;

  // Each mark, best-ranked first, joins the nearest crowd within reach or starts one. So a crowd stands on a real
  // place, and no two are closer than `reach`. No crowd starts on a box that is kept clear for a name.
  function gather(points, reach, keptClear) {
    const cells = new Map(), crowds = [], late = [];
    const cell = (x, y) => x * 4e7 + y;
    const nearest = ({ x, y }, within) => {
      const column = Math.floor(x / reach), row = Math.floor(y / reach), cellsAway = Math.ceil(within / reach);
      let best = null, least = within ** 2;
      for (let i = -cellsAway; i <= cellsAway; i++) for (let j = -cellsAway; j <= cellsAway; j++) {
        for (const crowd of cells.get(cell(column + i, row + j)) ?? []) {
          const distance = (crowd.x - x) ** 2 + (crowd.y - y) ** 2;
          if (distance < least) [best, least] = [crowd, distance];
        }
      }
      return best;
    };
    const start = ({ x, y }) => {
      const crowd = { x, y, marks: [] }, key = cell(Math.floor(x / reach), Math.floor(y / reach));
      cells.set(key, [...(cells.get(key) ?? []), crowd]);
      return crowds.push(crowd), crowd;
    };
    points.forEach((point) => {
      if (!nearest(point, reach) && !keptClear.some((box) => overlap(box, boxAround(point, 15)))) start(point);
    });
    points.forEach((point, mark) => (nearest(point, reach)?.marks ?? late).push(mark));
    for (const mark of late) (nearest(points[mark], 1.3 * reach) ?? start(points[mark])).marks.push(mark);
    return crowds;
  }

  // `points` are the marks' positions in pixels; `names` are boxes to keep clear when the map is crowded.
  function crowdsOf(points, marks, names) {
    let crowds = gather(points, NEAR, []);
    const spots = new Set(points.map(({ x, y }) => `${x} ${y}`)).size; // marks on one spot never come apart
    const isCrowded = spots > 250 && spots > 1.6 * crowds.length;
    if (isCrowded) crowds = gather(points, FAR, names);
    for (const crowd of crowds) {
      crowd.counts = [0, 0, 0];
      for (const mark of crowd.marks) crowd.counts[marks.kind[mark]] += marks.count[mark];
      crowd.total = crowd.counts[0] + crowd.counts[1] + crowd.counts[2];
      const grown = isCrowded ? Math.min(8 + 4.6 * Math.log10(crowd.total), 22) : Math.min(8.5 + Math.log10(crowd.total) * 2, 14);
      crowd.radius = crowd.marks.length === 1 ? 8 : Math.max(grown, 9.5);
    }
    return crowds;
  }

  function disc(pen, { x, y }, radius, fill, stroke, width = 1) {
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    if (fill) Object.assign(pen, { fillStyle: fill }).fill();
    if (stroke) Object.assign(pen, { strokeStyle: stroke, lineWidth: width }).stroke();
  }

  const OUTLINES = [
    new Path2D("M6 0A6 6 0 1 1 -6 0A6 6 0 1 1 6 0"),
    new Path2D("M0 -7.5L7.5 5.5H-7.5Z"),
    new Path2D("M-4 -7L0 -3L4 -7L7 -4L3 0L7 4L4 7L0 3L-4 7L-7 4L-3 0L-7 -4Z"),
  ];

  function symbol(pen, { x, y }, kind, colour) {
    pen.translate(x, y);
    Object.assign(pen, { strokeStyle: "white", lineWidth: 2.5, fillStyle: colour }).stroke(OUTLINES[kind]);
    pen.fill(OUTLINES[kind]);
    pen.translate(-x, -y);
  }

  function write(pen, text, x, y, font, colour, { align = "center", halo = true } = {}) {
    Object.assign(pen, { font: `${font} ${FONT}`, textAlign: align, textBaseline: "middle", fillStyle: colour, strokeStyle: "#ffffffe6", lineWidth: 3.5 });
    if (halo) pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }

  function widthOf(pen, text, font) {
    pen.font = `${font} ${FONT}`;
    return pen.measureText(text).width;
  }

  // One mark is its outcome's symbol, with "×12" for repeats. Several are a ring in their outcomes' shares.
  function crowd(pen, each, { marks, kinds, colours }) {
    if (each.marks.length === 1) {
      const kind = marks.kind[each.marks[0]];
      symbol(pen, each, kind, kinds[kind].colour);
      if (each.total > 1) write(pen, `×${short(each.total)}`, each.x + 6, each.y - 6, "600 11px", colours.ink, { align: "left" });
      return;
    }
    const width = Math.max(3, each.radius * 0.28);
    disc(pen, each, each.radius + 1, "white");
    let from = -Math.PI / 2;
    each.counts.forEach((count, kind) => {
      pen.beginPath();
      pen.arc(each.x, each.y, each.radius - width / 2, from, (from += (2 * Math.PI * count) / each.total));
      Object.assign(pen, { strokeStyle: kinds[kind].colour, lineWidth: width }).stroke();
    });
    write(pen, short(each.total), each.x, each.y + 0.5, `600 ${each.radius < 13 ? 10.5 : 12}px`, colours.ink, { halo: false });
  }

  function line(pen, points, colour, width, dashes = []) {
    pen.beginPath();
    points.forEach(({ x, y }) => pen.lineTo(x, y));
    pen.setLineDash(dashes);
    Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
    pen.setLineDash([]);
  }

  function fits(box, taken, size) {
    const isInView = box.x > 2 && box.y > 2 && box.x + box.w < size.x - 2 && box.y + box.h < size.y - 2;
    return isInView && !taken.some((other) => overlap(box, other));
  }

  // The nearest place around a point where a box fits.
  function room(point, w, h, gaps, taken, size) {
    for (const gap of gaps) for (const [dx, dy] of [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1]]) {
      const away = dx && dy ? gap * 0.72 : gap;
      const box = { x: point.x + dx * (away + w / 2) - w / 2, y: point.y + dy * (away + h / 2) - h / 2, w, h };
      if (fits(box, taken, size)) return box;
    }
    return null;
  }

  // Gives what can be pointed at, and the labels' boxes. `at` turns longitude and latitude into pixels.
  function story(pen, { case: shown, kinds, colours }, at, taken, size) {
    const places = shown.places.map((place) => ({ ...at(place.spot), place, radius: place.training ? 3 + Math.min(1.7 * Math.sqrt(place.training), 15) : 4 }));
    for (const each of places) if (each.place.training) disc(pen, each, each.radius, `${colours.usual}55`, colours.usual, 0.8);
    line(pen, shown.would_be.map(at), `${colours.wouldBe}b0`, 2.5, [7, 5]);
    line(pen, shown.path.map(at), colours.ink, shown.trip.length ? 1.2 : 2);
    line(pen, shown.trip.map(at), colours.ink, 4.5);
    for (const each of places) {
      if (each.place.label) disc(pen, each, 4, each.place.test ? colours.ink : colours.wouldBe, "white", 1.5);
      else if (each.place.test) disc(pen, each, 2.2, colours.grey);
    }
    const named = places.filter(({ place }) => place.label).sort((a, b) => b.place.is_anchor - a.place.is_anchor);
    taken.push(...named.map((each) => boxAround(each, each.place.is_anchor ? 14 : 5)));
    const labels = named.flatMap((each) => {
      const { label, is_anchor } = each.place, font = is_anchor ? "700 14px" : "600 13px";
      const text = label.length > 32 ? `${label.slice(0, 31)}…` : label;
      const isInView = each.x > 0 && each.y > 0 && each.x < size.x && each.y < size.y;
      const box = isInView && room(each, widthOf(pen, text, font) + 12, 21, [9, 17, 30, 46, 68, 95, 130], taken, size);
      if (!box) return [];
      taken.push({ x: box.x - 1, y: box.y - 1, w: box.w + 2, h: box.h + 2 });
      line(pen, [each, { x: Math.max(box.x, Math.min(each.x, box.x + box.w)), y: Math.max(box.y, Math.min(each.y, box.y + box.h)) }], colours.grey, 0.8);
      return [{ ...box, text, font, is_anchor }];
    });
    for (const anchor of named.filter(({ place }) => place.is_anchor)) {
      disc(pen, anchor, 12, "white", colours.ink, 2.5);
      if (shown.kind === null) disc(pen, anchor, 4, colours.ink);
      else symbol(pen, anchor, shown.kind, kinds[shown.kind].colour);
    }
    for (const { x, y, w, h, text, font, is_anchor } of labels) {
      pen.beginPath();
      pen.roundRect(x, y, w, h, 5);
      Object.assign(pen, { fillStyle: is_anchor ? colours.ink : "#fffffff2", strokeStyle: "#c5ced7", lineWidth: 1 }).fill();
      if (!is_anchor) pen.stroke();
      write(pen, text, x + w / 2, y + h / 2 + 0.5, font, is_anchor ? "white" : colours.ink, { halo: false });
    }
    return { targets: places, labels };
  }

  // Towns' boxes, most populous first, none within `apart` pixels of another.
  function nameBoxes(pen, towns, at, apart) {
    const boxes = [];
    for (const [text, ...spot] of towns) {
      const { x, y } = at(spot), w = widthOf(pen, text, "600 13px") + 4;
      const padded = { x: x - w / 2 - apart, y: y - 8 - apart, w: w + 2 * apart, h: 16 + 2 * apart };
      if (!boxes.some((box) => overlap(box, padded))) boxes.push({ x: x - w / 2, y: y - 8, w, h: 16, text });
    }
    return boxes;
  }

  function names(pen, boxes, colour, taken, size) {
    for (const box of boxes) {
      const middle = { x: box.x + box.w / 2, y: box.y + box.h / 2 };
      if (middle.x < 0 || middle.y < 0 || middle.x > size.x || middle.y > size.y) continue;
      const free = fits(box, taken, size) ? box : room(middle, box.w, box.h, [2, 12], taken, size);
      if (!free) continue;
      taken.push(free);
      write(pen, box.text, free.x + free.w / 2, free.y + free.h / 2, "600 13px", colour);
    }
  }

  return { boxAround, crowd, crowdsOf, nameBoxes, names, number, story };
})();
