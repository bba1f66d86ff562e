// What this browser tab keeps across a reload, and across a restart of the server.
import { usualPreferences } from "../../view/assets/viewer.js";
import { Draft } from "./draft.js";

const PREFIX = "tokviz ";
const SAVE_MILLISECONDS = 400;
// Browsers give a site about five million characters.
const LONGEST_STORED = 4_000_000;

// A browser may refuse storage altogether, or have no more room. The page then works without it.
function stored(name) {
  try {
    return JSON.parse(sessionStorage.getItem(PREFIX + name)) ?? undefined;
  } catch {
    return undefined;
  }
}

function store(name, value) {
  try {
    sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

class Tab {
  /** @type {Shape.Memory | null} */
  memory = stored("memory") ?? null;
  preferences = { ...usualPreferences(), ...stored("preferences") };
  drafts = new Map();
  unstored = new Set();
  // Views ask one at a time, each with the newest text, so answers can't arrive out of order.
  turn = Promise.resolve();
  // Set by the page's parts: a fresh run of the page, and a fresh look at the drafts.
  rerun = () => {};
  reopen = () => {};
  /** @type {Shape.Link | null} */
  link = null;
  isListening = false;

  constructor() {
    addEventListener("pagehide", () => this.save());
    document.addEventListener("visibilitychange", () => this.save());
  }

  /** @returns {Draft} */
  draft(name) {
    if (!this.drafts.has(name)) this.drafts.set(name, new Draft(stored(`draft ${name}`)));
    return this.drafts.get(name);
  }

  remember(memory) {
    this.memory = memory;
    // The widgets' values can hold long texts.
    if (!store("memory", memory))
      store("memory", { ...memory, choices: { ...memory.choices, widgets: {} } });
  }

  edited(name) {
    this.unstored.add(name);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), SAVE_MILLISECONDS);
  }

  // Of a text that is too long for the tab, the server's copy has to do.
  save() {
    store("preferences", this.preferences);
    for (const name of this.unstored) {
      const { text, isBorrowed, title, aside } = this.draft(name);
      const fits = (texts) => texts.reduce((size, own) => size + own.length, 0) <= LONGEST_STORED;
      const attempts = [
        fits([text, ...aside]) && { text, isBorrowed, title, aside },
        fits(aside) && { aside, lost: true },
        { lost: true },
      ];
      attempts.some((saved) => saved && store(`draft ${name}`, saved));
    }
    this.unstored.clear();
  }
}

// Streamlit may load this module more than once.
globalThis[Symbol.for("tokviz")] ??= new Tab();
/** @type {Tab} */
export const tab = globalThis[Symbol.for("tokviz")];
