// Settings on their way to the server. One message is in flight at a time; the latest waits for its answer.
function outboxOf(root, answered, setStateValue) {
  const state = (root.state ??= { sent: null, waiting: null });
  if (answered === state.sent) state.sent = null;
  const outbox = {
    isBusy: () => Boolean(state.sent || state.waiting),
    add: (changes) => (state.waiting = { ...state.waiting, ...changes }),
    send() {
      if (state.sent || !state.waiting) return;
      state.sent = Math.random();
      setStateValue("message", { id: state.sent, value: state.waiting });
      state.waiting = null;
      clearTimeout(state.timer);
      state.timer = setTimeout(() => ((state.sent = null), outbox.send()), 3000); // a long load must not hold the sliders
    },
  };
  return outbox;
}
