// Draws sliders from figures/sliders.py. `onMove` hears each step of a drag, and `onRelease` its end.
const SLIDER = `
  <label><span class="ne-name"></span> <output></output><input type="range" min="0" step="1"></label>
  <div class="ne-marks"></div><div class="ne-caption"></div>`;

// Each label is centred under its tick, then nudged to stay inside the slider and clear of its neighbour.
function placeMarks(row, marks, last) {
  const add = (tag, properties) => row.appendChild(Object.assign(document.createElement(tag), properties));
  row.replaceChildren();
  const { room, widths } = row; // measured once: asking again would lay the page out in the midst of a drag
  const labels = marks.toSorted((a, b) => a.position - b.position).map(({ position, label, off }) => {
    const tick = 8 + (position / last) * (room - 16);
    add("i").style.left = `${(100 * tick) / room}%`;
    const button = add("button", { textContent: label, value: position, disabled: Boolean(off), title: off ? `Unavailable: ${off}` : "" });
    const width = (widths[label] ??= button.offsetWidth);
    return { button, width, left: tick - width / 2 };
  });
  labels.reduce((free, label) => (label.left = Math.max(label.left, free)) + label.width + 8, 0);
  labels.reduceRight((free, label) => (label.left = Math.min(label.left, free - label.width)) - 8, room);
  for (const { button, left } of labels) button.style.left = `${(100 * left) / room}%`;
}

function drawSliders(root, sliders, { onMove, onRelease, keepThumbs }) {
  while (root.children.length > sliders.length) root.lastChild.remove();
  sliders.forEach((slider, index) => {
    const box = root.children[index] ?? root.appendChild(Object.assign(document.createElement("div"), { innerHTML: SLIDER }));
    const input = box.querySelector("input");
    const last = slider.values.length - 1;
    const open = slider.values.map((_, position) => position).filter((position) => !slider.marks.some((mark) => mark.off && mark.position === position));
    const move = (wanted) => {
      // A key steps over a stop that is off; a pointer takes the nearest that is on.
      const onward = wanted > input.at ? open.find((each) => each >= wanted) : open.findLast((each) => each <= wanted);
      const nearest = open.reduce((best, each) => (Math.abs(each - wanted) < Math.abs(best - wanted) ? each : best));
      input.value = input.at = root.held === input ? nearest : (onward ?? nearest);
      onMove(slider.setting, slider.values[input.at], input.at);
    };

    box.className = `ne-slider ne-${slider.setting}`;
    box.querySelector(".ne-name").textContent = input.ariaLabel = slider.label;
    box.querySelector("output").textContent = input.ariaValueText = slider.text;
    box.querySelector(".ne-caption").textContent = slider.caption;
    input.max = last;
    input.disabled = open.length < 2;
    if (!keepThumbs && root.held !== input) input.value = input.at = slider.position;
    input.oninput = () => move(Number(input.value));
    input.onpointerdown = () => (root.held = input);
    input.onpointerup = input.onpointercancel = input.onblur = () => root.held === input && ((root.held = null), onRelease?.());

    const marks = box.querySelector(".ne-marks");
    const layout = JSON.stringify([slider.marks, last]);
    marks.place = () => placeMarks(marks, slider.marks, Math.max(last, 1));
    marks.onclick = ({ target }) => target.value && move(Number(target.value));
    const measure = () => Object.assign(marks, { room: marks.clientWidth, widths: {} }).place();
    if (!marks.layout) {
      measure();
      new ResizeObserver(measure).observe(marks);
      document.fonts.ready.then(measure);
    } else if (marks.layout !== layout) marks.place();
    marks.layout = layout;
  });
}
