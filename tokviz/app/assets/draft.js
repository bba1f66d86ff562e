// A text that the visitor edits, with its own history, and what the server has yet to hear of it.
import { isInside, toCharacters } from "./offsets.js";

const KEPT_STEPS = 200;
const KEPT_ASIDE = 20;

export class Draft {
  /** @type {{start: number, removed: string, inserted: string}[][]} */
  done = [];
  undone = [];
  // The list of texts set aside, if the server was given it to keep.
  leftWithServer = null;
  // The server's copy, and how much of its start and its end the text still shares.
  synced = null;
  shared = { head: Infinity, tail: Infinity };

  // A borrowed text is a sample or came from elsewhere, and hasn't been edited. Opening one sets
  // the visitor's own aside.
  // `lost` and `asideElsewhere` say that the text, or that many of those set aside, didn't fit in
  // the tab's storage.
  constructor(stored = {}) {
    const { text = null, isBorrowed = false, title = "", aside = [] } = stored;
    this.text = text;
    this.isBorrowed = isBorrowed;
    this.title = title;
    this.aside = aside;
    // What made choices along with a borrowed text. Editing the text doesn't change that.
    this.lender = stored.lender ?? "";
    this.lost = stored.lost ?? false;
    this.asideElsewhere = stored.asideElsewhere ?? 0;
  }

  get isPartial() {
    return (this.lost && this.text === null) || this.asideElsewhere > 0;
  }

  /** @param {Shape.KeptDraft} kept The server's copy. */
  complete({ text, aside }) {
    this.text ??= text;
    if (this.asideElsewhere) {
      // A reload may have come before the server heard that its text was set aside.
      const isLate = aside.length < this.asideElsewhere && text !== null && text !== this.text;
      this.aside = isLate ? [...aside, text] : aside;
    }
    this.lost = this.text === null || this.aside.length < this.asideElsewhere;
    this.asideElsewhere = 0;
  }

  // `continues` joins this to the step before, so that one undo takes back a run of typing.
  splice(start, end, inserted, continues = false) {
    const edit = { start, removed: this.text.slice(start, end), inserted };
    if (continues && this.done.length && !this.undone.length) this.done.at(-1).push(edit);
    else this.done = [...this.done.slice(1 - KEPT_STEPS), [edit]];
    this.undone = [];
    this.apply(edit);
  }

  apply({ start, removed, inserted }) {
    const end = start + removed.length;
    this.shared = {
      head: Math.min(this.shared.head, start),
      tail: Math.min(this.shared.tail, this.text.length - end),
    };
    this.text = this.text.slice(0, start) + inserted + this.text.slice(end);
    this.isBorrowed = false;
    this.title = "";
    return start + inserted.length;
  }

  // These two return where the caret goes, or undefined if there is no such step.
  undo() {
    const step = this.done.pop();
    if (step) this.undone.push(step);
    const opposite = ({ start, removed, inserted }) => ({
      start,
      removed: inserted,
      inserted: removed,
    });
    return step
      ?.toReversed()
      .map((edit) => this.apply(opposite(edit)))
      .at(-1);
  }

  redo() {
    const step = this.undone.pop();
    if (step) this.done.push(step);
    return step?.map((edit) => this.apply(edit)).at(-1);
  }

  get canGoBack() {
    return this.aside.some((text) => text !== this.text);
  }

  borrow(text, title = "") {
    if (this.text && !this.isBorrowed && this.text !== text)
      this.aside = [...this.aside.filter((own) => own !== this.text), this.text].slice(-KEPT_ASIDE);
    if (this.text === null) this.text = text;
    else this.splice(0, this.text.length, text);
    this.isBorrowed = true;
    this.title = title;
  }

  // An edited sample is the visitor's own too, so it takes its turn with the others.
  goBack() {
    this.lender = "";
    this.aside = this.aside.filter((text) => text !== this.text);
    const text = this.aside.pop();
    if (this.text && !this.isBorrowed) this.aside.unshift(this.text);
    this.splice(0, this.text.length, text);
  }

  /**
   * What to send. Until it is confirmed, the server's copy is unknown.
   * @returns {Shape.TextChange}
   */
  takeChange(longest) {
    const { text, synced, shared } = this;
    this.sent = text.length > longest ? null : text;
    this.synced = null;
    this.shared = { head: Infinity, tail: Infinity };
    // Enough for the server to refuse it.
    if (this.sent === null) return { inserted: text.slice(0, longest + 1) };
    if (!synced) return { inserted: text };
    const head = Math.min(shared.head, text.length);
    const tail = Math.min(shared.tail, text.length - head, synced.text.length - head);
    const isCut = (own) => isInside(own, head) || isInside(own, own.length - tail);
    if (isCut(text) || isCut(synced.text)) return { inserted: text };
    const start = toCharacters(synced.text, head);
    const removed = synced.text.slice(head, synced.text.length - tail);
    const end = start + toCharacters(removed, removed.length);
    const inserted = text.slice(head, text.length - tail);
    return { inserted, replacing: [synced.version, start, end] };
  }

  confirm(version) {
    if (this.sent !== null) this.synced = { text: this.sent, version };
  }
}
