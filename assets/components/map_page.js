// The Map page: map, timeline, case and list, filling the window. `data` is dashboard/map_page.py's PageData, whose
// HTML the server has escaped. Messages wait in a queue until the server has answered them, so no key press is lost.
const FRAME = `
  <div class="ne-stage"><div class="ne-place"></div><div class="ne-no-map"></div><div class="ne-weeks"></div></div>
  <div class="ne-side">
    <section class="ne-case" aria-live="polite">
      <div class="ne-card"></div><div class="ne-verdicts"></div>
      <input class="ne-review-note" placeholder="Note (N)" aria-label="Note" maxlength="2000" autocomplete="off">
    </section>
    <form class="ne-find"><input type="search" placeholder="Find an agent" aria-label="Find an agent" autocomplete="off"><span role="status"></span></form>
    <div class="ne-list-head"><span>Rank</span><span>Score</span></div><div class="ne-rows"></div><div class="ne-pager"></div>
  </div>`;
const KEYS = {
  ArrowRight: { type: "step", by: 1 },
  ArrowDown: { type: "step", by: 1 },
  ArrowLeft: { type: "step", by: -1 },
  ArrowUp: { type: "step", by: -1 },
  Escape: { type: "close" },
};

function build(parentElement) {
  const root = parentElement.appendChild(Object.assign(document.createElement("div"), { className: "ne-map-page", innerHTML: FRAME }));
  const [note, search] = root.querySelectorAll("input");
  const saveNote = () => note.value !== note.saved && root.send({ type: "note", case: note.case, note: (note.saved = note.value) });
  root.queue = [];
  root.onclick = ({ target }) => {
    const message = target.closest("[data-message]")?.dataset.message;
    if (message) root.send(JSON.parse(message));
  };
  root.querySelector("form").onsubmit = (event) => {
    event.preventDefault();
    if (search.value.trim()) root.send({ type: "search", text: search.value });
    search.value = "";
    search.blur();
  };
  note.onblur = note.save = saveNote;
  note.oninput = () => (clearTimeout(note.timer), (note.timer = setTimeout(saveNote, 700)));
  note.addEventListener("keydown", (event) => ["Enter", "Escape"].includes(event.key) && !event.isComposing && note.blur());

  root.onpointerup = () => document.activeElement?.type === "range" && document.activeElement.blur(); // the arrows are ours again
  root.onKey = (event) => {
    const isTyping = event.target.closest?.("input, textarea, [role=dialog], [role=listbox]") || document.querySelector('[data-testid="stPopoverBody"]');
    if (!root.isConnected || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase(), button = [...root.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
    const act = KEYS[event.key] ? () => root.send(KEYS[event.key]) : button ? () => button.click() : key === "n" && note.case && (() => note.focus());
    if (!act) return;
    event.preventDefault();
    if (event.target.closest?.(".ne-row")) event.target.blur(); // the highlight, not the focus, marks the case from here on
    if (!event.repeat || (KEYS[event.key] && !root.queue.length)) act(); // a held arrow waits for each case
  };
  document.addEventListener("keydown", root.onKey);

  // The page ends where the window does, whatever stands above it.
  root.fill = () => {
    const top = root.getBoundingClientRect().top + (root.closest('[data-testid="stMain"]')?.scrollTop ?? 0);
    root.style.height = `${Math.max(innerHeight - top - root.notesHeight(), 440)}px`;
  };
  root.notesHeight = () => 14 + (document.querySelector(".st-key-map-notes")?.offsetHeight ?? 0);
  root.observer = new ResizeObserver(() => requestAnimationFrame(root.fill));
  root.observer.observe(root.closest('[data-testid="stMainBlockContainer"]') ?? document.body);
  addEventListener("resize", root.fill);
  return root;
}

function put(element, html) {
  if (element.html === html) return;
  const focused = element.contains(document.activeElement) && document.activeElement.closest("[data-message]")?.dataset.message;
  element.innerHTML = element.html = html;
  const again = [...element.querySelectorAll("[data-message]")].find((each) => each.dataset.message === focused);
  (again?.querySelector(".ne-who") ?? again)?.focus({ preventScroll: true });
}

// A case shortens the list. On Close the list is put back as it was, unless the last case has moved out of that view.
function placeList(list, data, before, scrolled) {
  const isSameList = data.list === before.list;
  if (data.case && !before.case) list.overviewTop = isSameList ? scrolled : 0;
  list.scrollTop = !isSameList ? (list.overviewTop = 0) : before.case && !data.case ? (list.overviewTop ?? 0) : scrolled;
  const unit = data.case ? data.case.unit : before.case?.unit, row = list.querySelector(`[data-unit="${unit}"]`);
  if (!row || (isSameList && data.case?.key === before.case?.key)) return;
  row.classList.toggle("ne-last", !data.case);
  const below = row.offsetTop - list.scrollTop;
  if (below < 0 || below > list.clientHeight - row.offsetHeight * (data.case ? 2 : 1)) list.scrollTop = row.offsetTop - (list.clientHeight - row.offsetHeight) / 3;
}

export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector(".ne-map-page") ?? build(parentElement);
  const part = (name) => root.querySelector(`.ne-${name}`);
  const before = root.data ?? {}, scrolled = part("rows").scrollTop, note = part("review-note");
  root.data = data;
  root.queue = root.queue.filter(({ serial }) => serial > data.answered);
  root.send = (message) => {
    root.serial = Math.max(Date.now(), root.data.answered + 1, (root.serial ?? 0) + 1);
    root.queue.push({ ...message, serial: root.serial, level: root.data.level });
    setStateValue("message", { id: root.serial, value: [...root.queue] });
  };

  if (note.case !== data.case?.key) {
    if (note.case) note.save();
    note.case = data.case?.key;
    note.value = note.saved = data.case?.note ?? "";
  } else if (note !== document.activeElement && !root.queue.length) note.value = note.saved = data.case?.note ?? "";
  root.classList.toggle("ne-has-case", Boolean(data.case));
  part("find").hidden = !data.has_agents;
  part("find span").textContent = data.not_found;
  put(part("card"), data.case?.card ?? "");
  put(part("verdicts"), data.case?.verdicts ?? "");
  put(part("weeks"), data.case?.timeline ?? "");
  put(part("rows"), data.rows);
  put(part("pager"), data.pager);
  if (!before.list) root.fill();
  placeList(part("rows"), data, before, scrolled);

  put(part("no-map"), data.no_map);
  part("place").hidden = !data.map;
  const draw = () => root.isConnected && root.data.map && drawMap(part("place"), root.data.map, (message) => root.send(message));
  if (!window.drawMap) import(`${location.origin}/assets/components/map/load.js`).then(draw);
  else if (data.map_key !== before.map_key) draw();
  // Streamlit also cleans up after a call that a later one has overtaken, so look whether the page has really gone.
  return () => setTimeout(() => {
    if (root.isConnected) return;
    document.removeEventListener("keydown", root.onKey);
    removeEventListener("resize", root.fill);
    root.observer.disconnect();
    part("place").alertMap?.remove();
  });
}
