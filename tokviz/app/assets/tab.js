// What this browser tab keeps across a reload, and across a restart of the server.
import { usualPreferences } from "../../view/assets/preferences.js";
import { BASE } from "./base.js";
import { Draft } from "./draft.js";

// Several apps may share a host, and so the storage.
const PREFIX = BASE === "/" ? "tokviz " : `tokviz ${BASE} `;
/** @type {Shape.DraftName[]} */
const DRAFTS = ["Text", "IDs", "Request", "Second request"];
const SAVE_MILLISECONDS = 400;
// Browsers give a site about five million characters.
const LONGEST_STORED = 4_000_000;
const LONGEST_CHOICE = 100_000;

// A browser may refuse storage altogether, or have no more room. The page then works without it.
function stored(name) {
  try {
    return JSON.parse(sessionStorage.getItem(PREFIX + name)) ?? undefined;
  } catch {
    return undefined;
  }
}

function store(name, value, replacer = undefined) {
  try {
    sessionStorage.setItem(PREFIX + name, JSON.stringify(value, replacer));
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
  // Set by the page's parts: a fresh run of the page, a fresh look at the drafts, a wait until the
  // server has the texts that are on show, and a way to leave with it what can't be stored here.
  rerun = () => {};
  reopen = () => {};
  settled = async () => {};
  /** @type {(name: string, text: string | null, aside: string[]) => void} */
  leaveWithServer = () => {};
  // The position of the token that the live view explains.
  /** @type {() => number | null} */
  selected = () => null;
  /** @type {Shape.Link | null} */
  link = null;
  // A link's text, while its draft waits for the server's copy.
  openLinkedText = () => {};
  // The exports that have been asked for.
  tickets = new Set();
  isListening = false;

  constructor() {
    addEventListener("pagehide", () => this.save());
    document.addEventListener("visibilitychange", () => this.save());
  }

  // The drafts that were too long to store whole.
  get partial() {
    return DRAFTS.filter((name) => this.draft(name).isPartial);
  }

  /** @returns {Draft} */
  draft(name) {
    if (!this.drafts.has(name)) this.drafts.set(name, new Draft(stored(`draft ${name}`)));
    return this.drafts.get(name);
  }

  /** @param {Shape.Memory} memory */
  remember(memory) {
    const isNewServer = memory.key !== this.memory?.key;
    this.memory = memory;
    // Some pages' choices are texts, of any length.
    const short = (_, value) => (value?.length > LONGEST_CHOICE ? undefined : value);
    if (!store("memory", memory))
      store("memory", { ...memory, files: [...memory.files, "a very long text"] }, short);
    if (isNewServer) for (const name of this.drafts.keys()) this.saveDraft(name, true);
  }

  // How tokens were drawn before a link said otherwise.
  restorePreferences() {
    Object.assign(this.preferences, this.preferences.beforeLink, { beforeLink: null });
    this.reopen();
  }

  edited(name) {
    this.unstored.add(name);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), SAVE_MILLISECONDS);
  }

  save() {
    store("preferences", this.preferences);
    for (const name of this.unstored) this.saveDraft(name);
  }

  // Of what is too long for the tab, the server's copy has to do.
  saveDraft(name, isNewServer = false) {
    const draft = this.draft(name);
    const { text, isBorrowed, title, lender, aside } = draft;
    if (text === null || draft.isPartial) return;
    this.unstored.delete(name);
    const fits = (texts) => texts.reduce((size, own) => size + own.length, 0) <= LONGEST_STORED;
    const about = { isBorrowed, title, lender };
    const attempts = [
      fits([text, ...aside]) && { text, ...about, aside },
      fits([text]) && { text, ...about, asideElsewhere: aside.length },
      fits(aside) && { lost: true, ...about, aside },
      { lost: true, ...about, asideElsewhere: aside.length },
    ];
    /** @type {any} */
    const saved = attempts.find((attempt) => attempt && store(`draft ${name}`, attempt)) ?? {};
    const left = saved.asideElsewhere ? aside : null;
    if (isNewServer ? left || saved.lost : left !== draft.leftWithServer)
      this.leaveWithServer(name, isNewServer && saved.lost ? text : null, left ?? []);
    draft.leftWithServer = left;
  }
}

// Streamlit may load this module more than once.
globalThis[Symbol.for("tokviz tab")] ??= new Tab();
/** @type {Tab} */
export const tab = globalThis[Symbol.for("tokviz tab")];
