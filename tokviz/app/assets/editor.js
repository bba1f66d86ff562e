// A draft in a text area. The area turns CRLF into LF, and takes seconds to lay out a megabyte, so
// the draft holds the text, and of a long one the area shows a part.
import { button, el, grouped, withAttributes } from "../../view/assets/dom.js";
import { asShown, difference, fromShown, isInside, toShown } from "./offsets.js";

const LONGEST_WHOLE = 120_000;
const PART = 12_000;
// A key this near to the edge of a part first moves the part.
const MARGIN = PART / 8;
// Typing that pauses for longer than this starts a new step to undo.
const PAUSE_MILLISECONDS = 1000;
// A key's character waits this long at most for its tokens, so that one frame can show both.
const HOLD_MILLISECONDS = 6;
// Whatever could read the area, or move its caret, first gets the character put in.
const INTERRUPTIONS = "keydown beforeinput compositionstart paste copy cut pointerdown blur";

export class Editor {
  area = withAttributes(el("textarea", "editor"), {
    "data-testid": "editor",
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
    readonly: "",
  });
  slider = withAttributes(el("input"), { type: "range", "aria-label": "Part of the text to edit" });
  // Where the area's part is in the draft, and what the area should hold.
  start = 0;
  end = 0;
  shown = "";
  lastTyped = { at: -Infinity, type: "" };
  lastKey = "";
  held = "";
  // A selection that reaches beyond the part, and what the area has of it.
  /** @type {{whole: [number, number], shown: number[]} | null} */
  wide = null;

  // `onEdit(isTyping)` is called after each change to the draft. If an answer is due soon, it
  // returns a promise of that.
  constructor(draft, onEdit) {
    /** @type {import("./draft.js").Draft} */
    this.draft = draft;
    this.onEdit = onEdit;
    const { area, slider } = this;
    const status = `This long text is taken whole. The editor shows about ${grouped(PART)} characters of it:`;
    const clear = button("plain", () => this.replace(0, draft.text.length, ""), "Clear");
    this.parts = el("div", "parts", el("span", "", status), slider, clear);
    this.parts.hidden = true;
    this.node = el("div", "", area, this.parts);

    for (const type of INTERRUPTIONS.split(" ")) area.addEventListener(type, () => this.release());
    slider.addEventListener("input", () => this.show(Number(slider.value)));
    area.addEventListener("paste", (event) => {
      const text = event.clipboardData.getData("text/plain");
      event.preventDefault();
      if (text && !area.readOnly) this.replace(...this.selection, text);
    });
    area.addEventListener("beforeinput", (event) => this.beforeInput(event));
    area.addEventListener("input", (event) => this.catchUp(/** @type {InputEvent} */ (event)));
    area.addEventListener("keydown", (event) => this.keyDown(event));
    area.addEventListener("copy", (event) => this.copy(event));
    area.addEventListener(
      "cut",
      (event) => this.copy(event) && this.replace(...this.selection, ""),
    );
  }

  get part() {
    return this.draft.text.slice(this.start, this.end);
  }

  inDraft(shown) {
    return (
      this.start +
      (this.end - this.start === this.shown.length ? shown : fromShown(this.part, shown))
    );
  }

  // The selection, if it reaches beyond the part. All of a part stands for the whole text.
  /** @returns {[number, number] | null} */
  get wideSelection() {
    const { selectionStart, selectionEnd } = this.area;
    if (this.parts.hidden || this.shown === "") return null;
    const [first, last] = this.wide?.shown ?? [];
    if (selectionStart === first && selectionEnd === last) return this.wide.whole;
    const isAll = selectionStart === 0 && selectionEnd === this.shown.length;
    return isAll ? [0, this.draft.text.length] : null;
  }

  /** @returns {[number, number]} */
  get selection() {
    const { selectionStart, selectionEnd } = this.area;
    return this.wideSelection ?? [this.inDraft(selectionStart), this.inDraft(selectionEnd)];
  }

  // Show the draft, or the part of it around the `caret`, with from..to selected.
  show(from = 0, to = from, caret = from) {
    const { area, draft } = this;
    const { text } = draft;
    this.held = "";
    const isLong = text.length > LONGEST_WHOLE;
    const whole = (index) => (isInside(text, index) ? index - 1 : index);
    this.start = isLong ? whole(Math.max(caret - PART / 2, 0)) : 0;
    this.end = isLong ? whole(Math.min(this.start + PART, text.length)) : text.length;
    this.shown = asShown(this.part);
    const [first, last, place] = [from, to, caret].map((at) =>
      toShown(this.part, Math.max(Math.min(at, this.end) - this.start, 0)),
    );
    const isWide = from < this.start || to > this.end;
    this.wide = isWide ? { whole: [from, to], shown: [first, last] } : null;
    area.readOnly = false;
    this.slider.max = String(text.length);
    this.slider.value = String(caret);
    this.parts.hidden = !isLong;
    // An area scrolls to its caret only for the visitor's own keys, so the place is measured.
    area.value = this.shown.slice(0, place);
    const top = place ? area.scrollHeight - area.clientHeight : 0;
    area.value = this.shown;
    area.setSelectionRange(first, last, caret < to ? "backward" : "forward");
    area.scrollTop = top;
  }

  replace(start, end, inserted) {
    this.draft.splice(start, end, inserted);
    this.lastTyped.at = -Infinity;
    this.show(start + inserted.length);
    this.onEdit(false);
  }

  // The area's from..to becomes `inserted`, which has no CR.
  typed(from, to, inserted, type) {
    const [start, end] = [this.inDraft(from), this.inDraft(to)];
    const now = performance.now();
    const isTyping = inserted.length < 20;
    const isRun = type === this.lastTyped.type && now - this.lastTyped.at < PAUSE_MILLISECONDS;
    const isReplacing = from < to && type === "insertText";
    this.draft.splice(start, end, inserted, isTyping && isRun && !isReplacing);
    this.lastTyped = { at: isTyping ? now : -Infinity, type };
    this.end += inserted.length - (end - start);
    this.shown = this.shown.slice(0, from) + inserted + this.shown.slice(to);
    return this.onEdit(isTyping);
  }

  hold(event, answered) {
    event.preventDefault();
    this.held = event.data;
    setTimeout(() => this.release(), HOLD_MILLISECONDS);
    answered.then(() => this.release());
  }

  release() {
    const { held, area } = this;
    if (!held) return;
    this.held = "";
    // Unlike setting its value, this keeps the caret in view and lays out only one line.
    if (area.matches(":focus")) document.execCommand("insertText", false, held);
    if (area.value !== this.shown) this.show(this.inDraft(area.selectionStart + held.length));
  }

  /** @param {InputEvent} event */
  beforeInput(event) {
    const { inputType: type, data } = event;
    const { selectionStart, selectionEnd } = this.area;
    if (type === "historyUndo" || type === "historyRedo") {
      this.travel(event, type === "historyRedo");
    } else if (event.isComposing) {
      // It can't be cancelled, and goes on into the emptied area.
      if (this.wideSelection) this.replace(...this.selection, "");
    } else if (
      this.wideSelection ||
      (type === "insertText" && (/\r/.test(data) || data?.length > PART))
    ) {
      event.preventDefault();
      this.replace(...this.selection, type === "insertLineBreak" ? "\n" : (data ?? ""));
    } else if (type === "insertText" && data && !data.includes("\n")) {
      // The server starts on it while the browser is still laying it out.
      const answered = this.typed(selectionStart, selectionEnd, data, type);
      if (answered && data === this.lastKey) this.hold(event, answered);
    }
  }

  /** @param {InputEvent} event */
  catchUp({ inputType }) {
    const { value, selectionEnd } = this.area;
    if (value === this.shown) return;
    const { start, end, inserted } = difference(this.shown, value, selectionEnd);
    const place = this.inDraft(start);
    this.typed(start, end, inserted, inputType);
    // A lone CR and an LF that now meet are one line end.
    if (isInside(this.draft.text, place)) this.show(place + 1);
  }

  /** @param {KeyboardEvent} event */
  keyDown(event) {
    this.lastKey = event.key;
    if (!this.parts.hidden && !event.isComposing) this.crossParts(event);
    if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
    // On a keyboard with no Latin letters, the shortcut goes by the key's place.
    const key = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() : event.code;
    if (key === "z" || key === "KeyZ") this.travel(event, event.shiftKey);
    else if (key === "y" || key === "KeyY") this.travel(event, true);
  }

  // Keys move and delete through the whole of a long text, and not only through its part.
  /** @param {KeyboardEvent} event */
  crossParts(event) {
    const { key, ctrlKey, metaKey, shiftKey } = event;
    const { length } = this.draft.text;
    const [from, to] = this.selection;
    const [anchor, caret] = this.area.selectionDirection === "backward" ? [to, from] : [from, to];
    const ends = {
      ...(ctrlKey && { Home: 0, End: length }),
      ...(metaKey && { ArrowUp: 0, ArrowDown: length }),
    };
    if (key in ends) {
      event.preventDefault();
      const other = shiftKey ? anchor : ends[key];
      this.show(Math.min(other, ends[key]), Math.max(other, ends[key]), ends[key]);
    } else if (from === to && /^(Arrow|Page|Backspace|Delete)/.test(key)) {
      const isNearStart = this.start > 0 && caret - this.start < MARGIN;
      if (isNearStart || (this.end < length && this.end - caret < MARGIN)) this.show(caret);
    }
  }

  travel(event, isForward) {
    event.preventDefault();
    const caret = isForward ? this.draft.redo() : this.draft.undo();
    if (caret === undefined) return;
    this.show(caret);
    this.onEdit(false);
  }

  // Returns whether there was anything to copy.
  copy(event) {
    const [start, end] = this.selection;
    if (start === end) return false;
    event.preventDefault();
    event.clipboardData.setData("text/plain", this.draft.text.slice(start, end));
    return true;
  }
}
