// The line under Inspect's totals. It keeps its room when it is empty, and is asked for only once
// the keys pause, so that typing neither waits for it nor moves the page.
import { button, el, withAttributes } from "../../view/assets/dom.js";
import { fromCharacters } from "./offsets.js";

const QUIET_MILLISECONDS = 300;
const LONGEST_QUIET_MILLISECONDS = 2_000;
const NO_FINDINGS = { line: "", findings: [] };

/** @type {(finding: Shape.DrawnFinding, token: {start: number, end: number}) => boolean} */
function touches({ starts, ends }, { start, end }) {
  let [low, high] = [0, ends.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (ends[middle] <= start) low = middle + 1;
    else high = middle;
  }
  return start < end && starts[low] < end;
}

export class Findings {
  /** @type {Shape.Findings} */
  found = NO_FINDINGS;
  line = el("div", "findings-line");
  list = el("ul", "findings-list");
  node = withAttributes(el("div", "findings", this.line, this.list), { "data-testid": "findings" });
  sentence = withAttributes(el("span", "sentence"), { role: "status" });
  isOpen = false;
  // How long the keys must pause. A long text keeps the server busy, so it waits for longer.
  quiet = QUIET_MILLISECONDS;
  // What is drawn, without the places, which every key can shift.
  drawn = "";

  /** @param {import("./live.js").LiveView} live */
  constructor(live) {
    this.live = live;
    this.viewer = live.viewer;
    this.editor = live.fields[0]?.editor;
    this.viewer.pointer.faultOf = (token) =>
      this.found.findings.find((finding) => touches(finding, token));
    this.draw();
  }

  // Until the next answer, the marks move with their text.
  /** @param {Shape.TextChange | undefined} change */
  follow(change, isTyping) {
    clearTimeout(this.timer);
    if (!isTyping || !change?.replacing) {
      this.list.style.height = "";
      for (const finding of this.found.findings) Object.assign(finding, { starts: [], ends: [] });
    } else {
      if (this.isOpen) this.list.style.height ||= `${this.list.offsetHeight}px`;
      const [, start, end] = change.replacing;
      const growth = [...change.inserted].length - (end - start);
      for (const finding of this.found.findings) {
        finding.starts = finding.starts.map((at) => (at < end ? Math.min(at, start) : at + growth));
        finding.ends = finding.ends.map((at) => (at <= end ? Math.min(at, start) : at + growth));
      }
    }
    this.timer = setTimeout(() => this.refresh(), isTyping ? this.quiet : 0);
  }

  async refresh() {
    const { live } = this;
    const { revision } = live;
    if (this.isAsking || live.pending || !this.node.isConnected) return;
    this.isAsking = true;
    const length = this.editor?.draft.text.length ?? 0;
    this.quiet = Math.min(QUIET_MILLISECONDS + length / 1000, LONGEST_QUIET_MILLISECONDS);
    const found = await live.ask("findings").catch(({ message }) => ({ ...NO_FINDINGS, message }));
    this.isAsking = false;
    if (revision !== live.revision) {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.refresh(), this.quiet);
      return;
    }
    this.found = found;
    this.draw(found.message && `The text couldn't be checked. ${found.message}`);
    this.viewer.pointer.markDrawn();
  }

  draw(failure = "") {
    const { line, findings } = this.found;
    if (!findings.length && !this.list.style.height) this.isOpen = false;
    const words = findings.map(({ place, problem, advice }) => [place, problem, advice]);
    const drawn = JSON.stringify([failure, line, words, this.isOpen]);
    if (drawn === this.drawn) return;
    this.drawn = drawn;
    this.sentence.textContent = failure || (findings.length || this.isOpen ? line : "");
    this.sentence.title = this.sentence.textContent;
    this.node.classList.toggle("any", findings.length > 0);
    this.node.classList.toggle("grave", Boolean(findings[0]?.isHidden));
    const toggle = button("plain", () => this.toggle(), this.isOpen ? "Hide" : "Details");
    toggle.setAttribute("aria-expanded", String(this.isOpen));
    const canFix = this.editor && findings.some(({ isFixable }) => isFixable);
    const action =
      findings.length === 1
        ? this.action(0)
        : canFix && button("plain", () => this.fix(null), "Fix all");
    const shown = [this.sentence, (findings.length > 0 || this.isOpen) && toggle, action];
    this.line.replaceChildren(...shown.filter(Boolean));
    this.list.hidden = !this.isOpen;
    this.list.replaceChildren(...(this.isOpen ? findings.map((_, at) => this.row(at)) : []));
  }

  toggle() {
    this.isOpen = !this.isOpen;
    this.list.style.height = "";
    this.draw();
    this.line.querySelector("button")?.focus();
  }

  row(index) {
    const { place, problem, advice, isHidden } = this.found.findings[index];
    const words = el("span", "words", `${problem} `, el("span", "advice", advice));
    const where = button("plain", () => this.reveal(index), place);
    return el("li", isHidden ? "grave" : "", where, words, this.action(index));
  }

  action(index) {
    const { isFixable, isSpecial } = this.found.findings[index];
    if (isSpecial)
      return button("plain", () => this.live.act("parse_special"), "Read it as a special token");
    return isFixable && this.editor ? button("plain", () => this.fix(index), "Fix") : null;
  }

  async reveal(index) {
    const { starts, ends } = this.found.findings[index];
    if (!starts.length) return;
    const [start, end] = [starts[0], ends[0]];
    const { scroller, tableOrder } = this.viewer;
    this.live.caret?.selectText({ start, end });
    const located = await this.live.ask("locate", { start, end }).catch(() => null);
    const block = located && !tableOrder && (await scroller.reveal(located.block));
    const chip = [...(block ? block.querySelectorAll(".faulty") : [])].find(
      ({ token }) => token.end > start,
    );
    if (chip) scroller.bringIntoView(chip);
  }

  // One edit, so one step to undo. With no `index`, it makes every fix.
  async fix(index) {
    const { editor, live } = this;
    const { text } = editor.draft;
    const kind = this.found.findings[index]?.kind ?? "";
    try {
      /** @type {Shape.FixReply} */
      const { start, end, inserted } = await live.askSettled("fix", { index, kind });
      if (text !== editor.draft.text) return;
      editor.replace(fromCharacters(text, start), fromCharacters(text, end), inserted);
      editor.area.focus({ preventScroll: true });
    } catch ({ message }) {
      this.draw(message);
    }
  }
}
