// Uses: plot
// Keeps the tab's place in its URL, without adding to the history. Its key stays out of the URL, so a link shares no files.
export default function ({ data, setStateValue }) {
  if (data.question) {
    setTimeout(() => document.querySelector(".ne-progress") && plotlyReady(), 1500); // a long load leaves the browser idle
    const value = { question: data.question, key: sessionStorage.getItem("numosim-eval"), query: location.search.slice(1) };
    return setStateValue("message", { value });
  }
  sessionStorage.setItem("numosim-eval", data.key);
  history.replaceState(history.state, "", location.pathname + (data.query && `?${data.query}`));
}
