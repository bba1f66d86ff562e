// The text area. A browser takes seconds to lay out a megabyte, so of a long text it holds a part.
import { button, el, grouped, withAttributes } from "./dom.js";

const LONGEST_WHOLE = 120_000;
const PART = 12_000;

// Never between the two halves of a character.
const whole = (text, index) => index - /[\udc00-\udfff]/.test(text.charAt(index));

export class Editor {
  constructor(onEdit) {
    Object.assign(this, { onEdit, before: "", after: "" });
    const area = (this.area = withAttributes(el("textarea", "editor"), {
      "data-testid": "editor",
      spellcheck: "false",
      autocapitalize: "off",
      autocomplete: "off",
      readonly: "",
    }));
    this.place = withAttributes(el("input"), {
      type: "range",
      "aria-label": "Part of the text to edit",
    });
    this.place.addEventListener("input", () => this.show(this.text, Number(this.place.value)));
    this.status = el("span");
    const clear = button("plain", () => this.replaceAll(""), "Clear");
    this.parts = el("div", "parts", this.status, this.place, clear);
    this.parts.hidden = true;
    this.node = el("div", "", area, this.parts);

    // Before the browser has read the clipboard into the area, which is the slow step.
    area.addEventListener("paste", (event) =>
      this.intercept(event, event.clipboardData.getData("text/plain")),
    );
    area.addEventListener("beforeinput", (event) => this.intercept(event, event.data ?? ""));
    area.addEventListener("input", onEdit);
    area.addEventListener("keydown", (event) => this.undo(event));
    for (const type of ["copy", "cut"]) area.addEventListener(type, (event) => this.copyAll(event));
  }

  get text() {
    return this.before + this.area.value + this.after;
  }

  // Selecting all of a part stands for selecting the whole text.
  get hasAllOfLongText() {
    const { selectionStart, selectionEnd, value } = this.area;
    return (
      !this.parts.hidden && value !== "" && selectionStart === 0 && selectionEnd === value.length
    );
  }

  // Show `text`, or the part of it around `caret`.
  show(text, caret = 0) {
    const isLong = text.length > LONGEST_WHOLE;
    const start = isLong ? whole(text, Math.max(caret - PART / 2, 0)) : 0;
    const end = isLong ? whole(text, Math.min(start + PART, text.length)) : text.length;
    Object.assign(this, { before: text.slice(0, start), after: text.slice(end) });
    Object.assign(this.area, { value: text.slice(start, end), readOnly: false });
    this.area.setSelectionRange(caret - start, caret - start);
    this.area.scrollTop =
      (this.area.scrollHeight * (caret - start)) / (end - start) - this.area.clientHeight / 2;
    Object.assign(this.place, { max: text.length, step: 1 }).value = caret;
    this.status.textContent = `All of this long text is tokenized. The editor shows about ${grouped(PART)} characters of it:`;
    this.parts.hidden = !isLong;
  }

  intercept(event, inserted) {
    const { area } = this;
    const replacesAll = this.hasAllOfLongText;
    if (area.readOnly || event.inputType?.startsWith("history")) return;
    if (inserted.length < PART || area.value.length + inserted.length <= LONGEST_WHOLE) {
      // The browser then goes on to insert into the emptied area.
      if (replacesAll && event.type !== "paste") this.replace("", 0);
      return;
    }
    event.preventDefault();
    const head = replacesAll ? "" : this.before + area.value.slice(0, area.selectionStart);
    const tail = replacesAll ? "" : area.value.slice(area.selectionEnd) + this.after;
    const added = inserted.replace(/\r\n?/g, "\n"); // As a text area does.
    this.replace(head + added + tail, head.length + added.length);
  }

  // An edit that the browser's own undo knows nothing of.
  replace(text, caret) {
    this.last = {
      before: this.text,
      caret: this.before.length + this.area.selectionStart,
      after: text,
    };
    this.show(text, caret);
    this.onEdit();
  }

  undo(event) {
    const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
    if (!isUndo || this.last?.after !== this.text) return;
    event.preventDefault();
    this.show(this.last.before, this.last.caret);
    this.last = null;
    this.onEdit();
  }

  copyAll(event) {
    if (!this.hasAllOfLongText) return;
    event.preventDefault();
    event.clipboardData.setData("text/plain", this.text);
    if (event.type === "cut") this.replaceAll("");
  }

  replaceAll(text) {
    if (this.area.readOnly) return;
    this.area.focus();
    if (this.parts.hidden) {
      this.area.select();
      document.execCommand("insertText", false, text); // So that undo brings the user's text back.
    } else {
      this.replace(text, 0);
    }
  }
}
