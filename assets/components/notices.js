// Notices, in HTML that the server has escaped. Each is a form whose buttons are its answers.
export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector(".ne-notices") ?? parentElement.appendChild(document.createElement("div"));
  root.className = "ne-notices";
  if (root.html !== data.html) root.innerHTML = root.html = data.html; // so that a redraw loses nothing typed
  root.onclick = (event) => event.detail < 2; // a double click must not answer the notice that moves up
  root.onsubmit = (event) => {
    event.preventDefault();
    const value = { notice: event.target.dataset.key, answer: event.submitter.value, typed: event.target.typed?.value ?? "" };
    setStateValue("message", { id: Math.random(), value });
  };
}
