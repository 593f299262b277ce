// Uses: sliders outbox
// Sliders that report during the drag, for pages that the server draws.
export default function ({ parentElement, data, setStateValue }) {
  const root = parentElement.querySelector(".ne-sliders") ?? parentElement.appendChild(document.createElement("div"));
  root.className = "ne-sliders";
  const outbox = outboxOf(root, data.answered, setStateValue);
  const onMove = (setting, value) => (outbox.add({ [setting]: value }), outbox.send());
  drawSliders(root, data.sliders, { onMove, keepThumbs: outbox.isBusy() });
  outbox.send(); // the server works on the next value while this answer is painted
}
