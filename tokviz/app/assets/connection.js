// Calls to the app's own routes.
import { BASE } from "./base.js";
import { tab } from "./tab.js";

const API = `${BASE}tokviz-api`;
// A socket answers a keystroke sooner than a request can. Anything larger is a request.
const LONGEST_ON_SOCKET = 2_000;
const SILENT_MILLISECONDS = 20_000;
const NO_ANSWER = {
  error: "The server doesn't answer. Your text is still here.",
  disconnected: true,
};
const RETRY_MILLISECONDS = 500;

export const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));

// A view can ask before the tab has its key. It is then told to try again.
const signed = (message) => ({ key: tab.memory?.key ?? "", ...message });

function unwrapped({ result, error, disconnected, isBusy }) {
  if (error) throw Object.assign(new Error(error), { disconnected, isBusy });
  return result;
}

// The answer is JSON, or else a file. `attached` follow the message, on a line of their own.
export async function ask(action, message, attached = null) {
  const line = JSON.stringify(signed(message));
  const body = attached ? new Blob([line, "\n", ...attached]) : line;
  const read = async (response) =>
    response.ok && response.headers.get("content-type") === "application/octet-stream"
      ? { result: await response.blob() }
      : response.json();
  const reply = fetch(`${API}/${action}`, { method: "POST", body }).then(read);
  return unwrapped(await reply.catch(() => NO_ANSWER));
}

// For what the visitor shouldn't have to do again because the server was away.
export async function onceConnected(work, onWait = () => {}) {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!error.disconnected) throw error;
      onWait();
      await pause();
    }
  }
}

/** @type {WebSocket} */
let socket;

/** @type {(request: Shape.ViewRequest) => Promise<Shape.ViewAnswer>} */
export function askForView(request) {
  if (!socket || socket.readyState === WebSocket.CLOSED)
    socket = new WebSocket(`${location.origin.replace("http", "ws")}${API}/socket`);
  const isShort = Object.values(request.changes).every(
    ({ inserted }) => inserted.length < LONGEST_ON_SOCKET,
  );
  if (socket.readyState !== WebSocket.OPEN || !isShort) return ask("view", request);
  const open = socket;
  open.send(JSON.stringify(signed(request)));
  let timer;
  const reply = new Promise((resolve) => {
    open.onmessage = ({ data }) => resolve(JSON.parse(data));
    open.onclose = () => resolve(NO_ANSWER);
    timer = setTimeout(() => {
      open.close();
      resolve(NO_ANSWER);
    }, SILENT_MILLISECONDS);
  });
  return reply.then((found) => {
    clearTimeout(timer);
    return unwrapped(found);
  });
}
