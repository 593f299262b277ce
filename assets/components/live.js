// Uses: sliders outbox plot frames
// Evaluate. The server sends the frame at rest, and the others are fetched after it; a drag then needs no round trip.
const REST_MILLISECONDS = 200;

export default function ({ parentElement, data, setStateValue }) {
  if (!parentElement.querySelector(".ne-live")) parentElement.insertAdjacentHTML("beforeend", data.html);
  const root = parentElement.querySelector(".ne-live");
  const sliders = root.querySelector(".ne-sliders");
  const outbox = outboxOf(sliders, data.answered, setStateValue);
  const atRest = data.frame.sliders[0].position;
  const ask = (changes) => (outbox.add(changes), outbox.send());

  const chosenFrame = () => (root.position === atRest ? data.frame : root.reel?.frames[root.position]);
  root.draw = () => {
    const frame = chosenFrame();
    const cut = frame?.cuts[root.cut];
    const isAhead = !cut || Boolean(sliders.state.waiting?.level) || (outbox.isBusy() && root.levelMoved);
    const hands = { onMove, onRelease: outbox.send, onPick: ([, alerts]) => ask({ top: alerts }), keepThumbs: isAhead };
    drawFrame(root, cut ? frame : data.frame, cut ?? data.frame.cuts[data.cut], root.reel?.ap_chart ?? data.ap_chart, hands);
    return !isAhead;
  };
  const onMove = (setting, value, position) => {
    outbox.add({ [setting]: value });
    if (setting === "prevalence") root.position = position;
    if (setting === "top") root.cut = cutName(value);
    if (setting === "level") root.levelMoved = true;
    clearTimeout(root.resting);
    if (!root.draw()) return outbox.send(); // no frame for it yet, so the server draws it
    root.resting = setTimeout(() => sliders.held || outbox.send(), REST_MILLISECONDS);
  };

  if (root.address !== data.reel) {
    Object.assign(root, { address: data.reel, reel: null });
    delete root.dataset.ready;
    const isWanted = () => root.isConnected && root.address === data.reel;
    plotlyReady()
      .then(() => new Promise((go) => setTimeout(go, REST_MILLISECONDS)))
      .then(() => isWanted() && fetch(data.reel))
      .then(async (response) => {
        const reel = response.status === 200 && (await unpacked(response));
        if (reel && isWanted()) (root.reel = reel), (root.dataset.ready = ""), root.draw();
      })
      .catch(() => {}); // the sliders go on by round trip
  }
  if (!outbox.isBusy() && !sliders.held) Object.assign(root, { position: atRest, cut: data.cut, levelMoved: false });
  const flip = root.querySelector(".ne-remarks button");
  Object.assign(flip, { hidden: !data.looks_reversed, onclick: () => ask({ flip: true }) });
  if (!root.draw() || !sliders.held) outbox.send();
  return () => closeCharts(parentElement);
}
