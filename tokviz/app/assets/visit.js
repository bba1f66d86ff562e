// The tab's side of a visit: say who it is, follow links, save files, and ask before losing work.
import { el } from "../../view/assets/dom.js";
import { ask, post } from "./connection.js";
import { tab } from "./tab.js";

const LINKED_DRAFTS = { text: "Text", ids: "IDs" };
const COMMIT_MILLISECONDS = 300;
const RETRY_GREETING_MILLISECONDS = 1000;

// How the tokens are drawn, for the end of a link.
export function linkedPreferences() {
  const { view, scale, order } = tab.preferences;
  const sorting =
    view === "Table" ? { sort: order.sort, descending: order.descending ? "1" : "0" } : {};
  return new URLSearchParams({ view, scale, ...sorting }).toString();
}

// The address is then cleared, so that a reload doesn't undo what the visitor has done since.
function takeLink() {
  const given = new URLSearchParams(location.hash.slice(1));
  const sort = Object.keys(LINKED_DRAFTS).find((name) => given.has(name));
  if (!sort && !new URLSearchParams(location.search).has("m")) return false;
  const mode = sort ? LINKED_DRAFTS[sort] : null;
  if (mode) {
    tab.draft(mode).borrow(given.get(sort), "a link");
    tab.edited(mode);
    Object.assign(tab.preferences, {
      view: ["Flow", "Table"].find((view) => view === given.get("view")) ?? "Bars",
      scale: given.get("scale") === "1" ? 1 : 0,
      order: { sort: given.get("sort") ?? "position", descending: given.get("descending") === "1" },
    });
  }
  tab.link = { page: location.pathname.split("/").pop(), query: location.search, mode };
  history.replaceState(history.state, "", location.pathname);
  return true;
}

async function sayHello(greeting) {
  /** @type {Shape.Welcome} */
  const welcome = await ask("hello", { greeting, memory: tab.memory, link: tab.link });
  tab.link = null;
  tab.remember(welcome.memory);
  if (welcome.needsRerun) tab.rerun();
}

// Streamlit's own text areas commit on blur or Ctrl+Enter. Until then, a reload would lose the
// text, and the results beside it would be those of the old one.
function commitAfterPauses() {
  let timer;
  const onInput = (event) => {
    const area = event.target;
    if (!area.matches('[data-testid="stTextArea"] textarea')) return;
    clearTimeout(timer);
    const keys = { key: "Enter", ctrlKey: true, bubbles: true };
    if (!event.isComposing)
      timer = setTimeout(
        () => area.dispatchEvent(new KeyboardEvent("keydown", keys)),
        COMMIT_MILLISECONDS,
      );
  };
  for (const type of ["input", "compositionend"]) document.addEventListener(type, onInput);
}

function listen() {
  tab.isListening = true;
  commitAfterPauses();
  addEventListener("hashchange", async () => {
    if (!takeLink()) return;
    tab.reopen();
    await sayHello().catch(tab.rerun);
  });
  addEventListener("beforeunload", (event) => {
    if (tab.memory?.hasUnsaved) event.preventDefault();
  });
}

/** @param {Shape.GreetingSettings} settings */
export async function greet({ token }, act) {
  tab.rerun = () => act("rerun");
  if (!tab.isListening) listen();
  takeLink();
  try {
    await sayHello(token);
  } catch {
    // The session that asked may be gone, and the next one asks again.
    await new Promise((resolve) => setTimeout(resolve, RETRY_GREETING_MILLISECONDS));
    await sayHello(token).catch(tab.rerun);
  }
}

/** @param {Shape.TabSettings} settings */
export async function keep({ memory, download }, act) {
  tab.rerun = () => act("rerun");
  tab.remember(memory);
  if (!download) return;
  // The server gives a file only once.
  const response = await post("download", {});
  if (!response.ok) return;
  const href = URL.createObjectURL(await response.blob());
  Object.assign(el("a"), { href, download: download[0] }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
