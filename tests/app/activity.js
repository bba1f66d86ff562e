// Runs before the page's own scripts, and keeps count of all that is still to happen in it.
// A test then waits for `isIdle()`, and not for a time.
(() => {
  // The fields of Streamlit's protocol buffers that ask for a run, start one and end one.
  const [RERUN, NEW_RUN, FINISHED] = [11, 4, 6];
  const CUT_SHORT = 2;
  // Debounces and retries are shorter than this. Longer timers only tidy up.
  const LONGEST_TIMER = 450;
  const timers = new Set();
  let requests = 0;
  let run = "asked for";

  function* fieldsOf(data) {
    const bytes = new Uint8Array(data);
    let at = 0;
    const number = () => {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        value += (bytes[at] & 127) * scale;
        if (!(bytes[at++] & 128)) return value;
      }
    };
    while (at < bytes.length) {
      const [tag, value] = [number(), number()];
      if (tag % 8 === 2) at += value;
      yield [tag >> 3, value];
    }
  }

  const { send } = WebSocket.prototype;
  const watched = new WeakSet();
  WebSocket.prototype.send = function (data) {
    if (typeof data !== "string" && new Map(fieldsOf(data)).has(RERUN)) run = "asked for";
    if (typeof data !== "string" && !watched.has(this)) {
      watched.add(this);
      this.addEventListener("message", (event) => {
        const fields = new Map(fieldsOf(event.data));
        if (fields.has(NEW_RUN)) run = "started";
        if (run === "started" && fields.has(FINISHED) && fields.get(FINISHED) !== CUT_SHORT)
          run = "finished";
      });
      this.addEventListener("close", () => (run = "asked for"));
    }
    send.call(this, data);
  };

  const { setTimeout: start, clearTimeout: stop, fetch: request } = window;
  window.setTimeout = (work, delay = 0, ...rest) => {
    const timer = start(() => {
      timers.delete(timer);
      work(...rest);
    }, delay);
    if (delay <= LONGEST_TIMER) timers.add(timer);
    return timer;
  };
  window.clearTimeout = (timer) => {
    timers.delete(timer);
    stop(timer);
  };
  window.fetch = async (...all) => {
    requests++;
    try {
      const response = await request(...all);
      await response.clone().arrayBuffer();
      return response;
    } finally {
      requests--;
    }
  };

  // Without a graphics card, a spinner takes processor time from the run that it waits for.
  const still = new CSSStyleSheet();
  still.replaceSync(
    "*, ::before, ::after { animation: none !important; transition: none !important }",
  );
  document.adoptedStyleSheets.push(still);

  const frame = () => new Promise((resolve) => requestAnimationFrame(resolve));
  const pause = () => new Promise((resolve) => start(resolve, 15));
  const isQuiet = () =>
    run === "finished" &&
    !timers.size &&
    !requests &&
    document.getAnimations().every(({ playState }) => playState !== "running") &&
    document.querySelector('[data-test-script-state="notRunning"] .st-key-unseen-keeper') &&
    !document.querySelector('[data-testid="stSkeleton"]');
  window.isIdle = async () => {
    // What one step starts can take a frame or two to show.
    for (let count = 0; count < 3; count++) {
      await globalThis[Symbol.for("tokviz tab")]?.turn;
      if (!isQuiet()) return false;
      await frame();
    }
    return Boolean(isQuiet());
  };
  window.untilIdle = async (milliseconds) => {
    for (const end = Date.now() + milliseconds; !(await window.isIdle()); await pause())
      if (Date.now() > end) throw new Error(`Still busy: ${[run, timers.size, requests]}`);
  };
})();
