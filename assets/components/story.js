// The story on Summary, in HTML that the server has escaped. Arrow keys and a presenter's clicker turn to the next.
const STEPS = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 };

export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector(".ne-slide") ?? parentElement.appendChild(document.createElement("div"));
  root.className = "ne-slide";
  root.innerHTML = data.html;
  if (!root.asked || root.asked === data.answered) [root.turn, root.asked] = [data.turn, null];
  const turn = (step) => {
    root.turn = (root.turn + step + data.count) % data.count; // from the last one asked for, so quick presses all count
    setStateValue("message", { id: (root.asked = Math.random()), value: root.turn });
  };
  root.onclick = ({ target }) => target.dataset.step && turn(Number(target.dataset.step));

  root.listening?.abort();
  const { signal } = (root.listening = new AbortController());
  const onKey = (event) => {
    if (!root.isConnected) return root.listening.abort();
    if (!STEPS[event.key] || event.altKey || event.target.closest("input, textarea")) return;
    event.preventDefault();
    turn(STEPS[event.key]);
  };
  document.addEventListener("keydown", onKey, { signal });
  document.addEventListener("pointerup", ({ target }) => root.isConnected && target.type === "range" && target.blur(), { signal }); // the keys are ours again
}
