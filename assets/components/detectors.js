// The list of detectors. Rows keep their place and their focus while it is edited; names are only ever set as text.
const FRAME = `
  <div class="ne-list-bar"><input type="search" placeholder="Find by name or group" aria-label="Find a detector">
    <button data-all="1">Show these</button><button data-all="">Hide these</button></div>
  <div class="ne-scroll"><table class="ne-table"><thead><tr>
    <th><button data-sort="shown">Shown</button></th><th class="ne-words"><button data-sort="name">Name</button></th>
    <th class="ne-words"><button data-sort="group">Group</button></th><th><button data-sort="id">Added</button></th>
    <th><button data-sort="ap"></button></th><th></th></tr></thead><tbody></tbody></table></div>
  <p class="ne-text ne-problem" role="alert"></p>
  <div class="ne-list-bar"><span class="ne-note">Runs with one group are ranked as one model.</span><button data-purge></button></div>`;
const ROW = `
  <td><input type="checkbox" name="shown" aria-label="Shown"> <svg width="26" height="10"><path d="M0 5H26" stroke-width="3"/></svg></td>
  <td class="ne-words"><input name="name" aria-label="Name" maxlength="120"><small></small></td>
  <td class="ne-words"><input name="group" aria-label="Group" maxlength="80" placeholder="none"></td>
  <td></td><td></td><td><button data-toggle></button></td>`;
const WHEN = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
const ORDERS = {
  id: (a, b) => b.id - a.id,
  ap: (a, b) => (b.ap ?? -1) - (a.ap ?? -1),
  shown: (a, b) => b.shown - a.shown,
  name: (a, b) => a.name.localeCompare(b.name, "en", { numeric: true }),
  group: (a, b) => !a.group - !b.group || a.group.localeCompare(b.group, "en", { numeric: true }),
};

function fill(line, row, isSettled) {
  const [shown, name, group] = line.querySelectorAll("input");
  line.row = row;
  line.classList.toggle("ne-removed", row.removed);
  for (const input of [shown, name, group]) input.disabled = row.removed;
  if (isSettled) shown.checked = row.shown && !row.removed;
  for (const input of [name, group]) if (isSettled && input !== document.activeElement) input.value = input.sent = row[input.name];
  name.title = row.name;
  line.querySelector("path").setAttribute("stroke", row.line.color);
  line.querySelector("path").setAttribute("stroke-dasharray", row.line.dash.replaceAll("px", "").replace("solid", "none"));
  line.querySelector("small").textContent = row.note;
  line.cells[3].textContent = isNaN(new Date(row.added)) ? "" : WHEN.format(new Date(row.added));
  line.cells[4].textContent = row.figure;
  line.querySelector("[data-toggle]").textContent = row.removed ? "Undo" : "Remove";
}

export default function ({ parentElement, data, setStateValue }) {
  const isNew = !parentElement.querySelector(".ne-detectors");
  if (isNew) parentElement.append(Object.assign(document.createElement("div"), { className: "ne-detectors ne-panel", innerHTML: FRAME }));
  const root = parentElement.querySelector(".ne-detectors");
  const [body, search, purge] = ["tbody", "[type=search]", "[data-purge]"].map((part) => root.querySelector(part));
  const lines = () => [...body.rows];
  const sort = (by) => body.append(...lines().sort((a, b) => a.row.removed - b.row.removed || ORDERS[by](a.row, b.row)));
  const find = () => lines().forEach((line) => (line.hidden = !`${line.row.name}\n${line.row.group}`.toLowerCase().includes(search.value.toLowerCase())));
  const send = (action, ids, value = null) => {
    root.edits.push({ serial: Math.max(Date.now(), data.done + 1, (root.edits.at(-1)?.serial ?? 0) + 1), action, ids, value });
    setStateValue("message", { id: Math.random(), value: [...root.edits] });
  };
  const commit = ({ target }) => {
    const row = target.closest("tr")?.row;
    if (target.name === "shown") send("shown", [row.id], target.checked);
    else if (row && target.name && target.value !== target.sent) send(target.name, [row.id], (target.sent = target.value));
  };

  root.edits = (root.edits ?? []).filter((edit) => edit.serial > data.done);
  for (const line of lines()) if (!data.rows.some((row) => row.id === line.row.id)) line.remove();
  for (const row of data.rows) {
    const line = lines().find((each) => each.row.id === row.id);
    fill(line ?? Object.assign(body.insertRow(0), { innerHTML: ROW }), row, !line || !root.edits.length);
  }
  if (isNew) sort("id");
  find();
  const removed = data.rows.filter((row) => row.removed).map((row) => row.id);
  root.querySelector("[data-sort=ap]").textContent = data.level ? `AP, ${data.level}s` : "AP";
  Object.assign(root.querySelector("[role=alert]"), { textContent: data.problem, hidden: !data.problem });
  purge.textContent = removed.length ? `Delete the ${removed.length} removed for good` : "";

  search.oninput = find;
  root.onchange = commit;
  root.onkeydown = (event) => event.key === "Escape" && event.target.type === "text" && commit(event); // it closes the list
  root.onclick = ({ target, detail }) => {
    const found = lines().filter((line) => !line.hidden && !line.row.removed).map((line) => line.row.id);
    const { row } = target.closest("tr") ?? {};
    if (detail > 1) return; // a double click is one click
    if (target.dataset.sort) sort(target.dataset.sort);
    if ("all" in target.dataset) send("shown", found, Boolean(target.dataset.all));
    if ("toggle" in target.dataset) send(row.removed ? "restore" : "remove", [row.id]);
    if (target === purge) send("purge", removed);
  };
}
