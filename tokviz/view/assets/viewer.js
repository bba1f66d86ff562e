// The token view. A source gives it a head and blocks, from the server or from the page itself.
import { Controls } from "./controls.js";
import { el, notice } from "./dom.js";
import { drawColumns, drawComparison, labelLanes } from "./lanes.js";
import { drawLines, drawRows, drawTableHeader } from "./layouts.js";
import { drawLowest } from "./panel.js";
import { drawModels, drawParts, drawShares } from "./parts.js";
import { Pointer } from "./pointer.js";
import { usualPreferences } from "./preferences.js";
import { between, Scroller } from "./scroller.js";
import { drawDecoded, drawFigures, drawTotals, legendText } from "./summary.js";

const BLOCK_HEIGHTS = { bars: 760, ids: 560, text: 260, table: 48 * 29 };
const NO_PROMPT =
  "This model's prompt isn't published, so there are counts but no tokens to show. " +
  "To see a whole prompt, choose an open model, such as Llama 3.";
const MOST_WANTED = 16;

export class Viewer {
  /** @type {Shape.Head} */
  head;
  /** @type {Shape.EntriesById[]} */
  entries = [];
  overview = el("div", "overview");
  totals = el("div", "totals");
  shares = el("div", "shares");
  notices = el("div", "notices");
  decoded = el("div", "decoded");
  heading = el("div", "heading");
  // The lowest scores of a text, or the parts of a request.
  index = el("div", "index");
  legend = el("details", "legend", el("summary"), el("p"));

  // A source has `blocks(indices, order)`. It may have `explain(position)` and `selectText(token)`.
  // The reader's choices of view, scale and order are read from `preferences`, and kept there.
  constructor(source, preferences = usualPreferences()) {
    this.source = source;
    this.preferences = preferences;
    this.scroller = new Scroller(() => this.pointer.markDrawn());
    this.pointer = new Pointer(this);
    this.controls = new Controls(this);
    this.notices.setAttribute("role", "status");
    const panel = el("aside", "panel", this.pointer.facts, this.pointer.explanation, this.index);
    const main = el("div", "main", this.heading, this.scroller.node, this.legend);
    const toolbar = el("div", "toolbar", this.totals, this.controls.node);
    const above = [this.overview, toolbar, this.shares, this.notices, this.decoded];
    this.node = el("div", "viewer", ...above, el("div", "body", main, panel));
  }

  // What the next answer should bring, so that one round trip is enough to draw it.
  get wanted() {
    const [first, stop] = this.scroller.range;
    const count = Math.min(Math.max(stop - first, 2), MOST_WANTED);
    return { indices: between(first, first + count), order: this.tableOrder };
  }

  get tableOrder() {
    const { view, order } = this.preferences;
    return view === "Table" && this.head?.kind === "tokens" ? order : null;
  }

  /**
   * `found` has blocks in the table's `order`, or in the text's if that is null. `isEdit` says that
   * only the text has changed, and that `found` leaves out the entries that came before.
   * @param {Shape.Head} head
   * @param {Shape.Found} found
   */
  show(head, found, { order = null, isEdit = false } = {}) {
    this.head = head;
    if (!isEdit) this.entries = found.entries.map(() => ({}));
    this.node.dataset.kind = head.kind;
    const isEstimate = head.kind === "request" && head.isEstimate;
    this.node.classList.toggle("estimate", isEstimate);
    if (head.kind === "request") this.heading.textContent = isEstimate ? NO_PROMPT : "";
    const blocks = this.absorb(found);
    const usable = new Map(order === this.tableOrder ? blocks : []);
    this.pointer.reset();
    this.controls.reset();
    this.drawSummary();
    if (isEdit) {
      this.drawIndex();
      this.scroller.revise(this.layout(), usable);
    } else {
      this.draw(usable, true);
    }
    if (head.kind === "request" && head.opensAt)
      requestAnimationFrame(() => this.pointer.reveal(head.opensAt));
  }

  /** @type {(found: Shape.Found) => [number, Shape.Block][]} */
  absorb({ entries, blocks }) {
    for (const [lane, own] of entries.entries()) Object.assign(this.entries[lane], own);
    return Object.entries(blocks).map(([index, block]) => [Number(index), block]);
  }

  drawSummary() {
    const { head } = this;
    this.notices.replaceChildren(...head.notices.map((text) => notice(text)));
    if (head.kind === "lanes") {
      this.overview.replaceChildren(drawComparison(head.lanes));
      const longest = Math.max(...head.lanes.map((lane) => lane.label.length));
      this.node.style.setProperty("--name", `${longest}ch`);
    } else if (head.kind === "models") {
      this.overview.replaceChildren(...drawModels(head));
    } else if (head.kind === "request") {
      this.totals.replaceChildren(...drawFigures(head.figures));
      const shares = drawShares(head.parts, (part) => this.pointer.showPart(part));
      this.shares.replaceChildren(...(head.finding ? [el("p", "finding", head.finding)] : shares));
    } else {
      this.totals.replaceChildren(...drawTotals(head.totals));
      const report = (message) => this.notices.append(notice(message));
      this.decoded.replaceChildren(...(head.decoded ? drawDecoded(head.decoded, report) : []));
    }
  }

  drawIndex(always = false) {
    const { head, pointer, preferences } = this;
    const legend = legendText(head, preferences.scale);
    for (const [at, node] of [...this.legend.children].entries())
      if (node.textContent !== legend[at]) node.textContent = legend[at];
    if (head.kind === "request") {
      const onOrder = (bySize) => {
        preferences.bySize = Boolean(bySize);
        this.index.lastChild.replaceWith(drawParts(head.parts, bySize, onOrder, onChoose)[1]);
      };
      const onChoose = (part) => pointer.showPart(part);
      this.index.replaceChildren(...drawParts(head.parts, preferences.bySize, onOrder, onChoose));
    } else if (head.kind === "tokens") {
      const listed = head.lowest.map(({ id }) => id).join();
      const onChoose = (at) => this.head.kind === "tokens" && pointer.goTo(this.head.lowest[at]);
      if (always || listed !== this.listed)
        this.index.replaceChildren(
          ...drawLowest(head.lowest, this.entries[0], preferences.scale, onChoose),
        );
      this.listed = listed;
    }
  }

  change(settings) {
    const before = this.tableOrder;
    Object.assign(this.preferences, settings);
    if (!this.head) return;
    const sameBlocks = before === this.tableOrder;
    const { range, heights } = this.scroller;
    const isOtherView = Boolean(settings.view ?? settings.promptView);
    this.draw(sameBlocks ? this.scroller.blocks : new Map(), !isOtherView && sameBlocks);
    // Another view of the text opens at about the same place in it.
    if (isOtherView && range[0] && (sameBlocks || this.preferences.order.sort === "position"))
      this.scroller.reveal(Math.floor((range[0] * this.scroller.heights.length) / heights.length));
  }

  draw(blocks, keepPlace) {
    const { head, tableOrder: order } = this;
    const onSort = (sort) => {
      this.change({ order: { sort, descending: sort === order.sort && !order.descending } });
      /** @type {HTMLElement} */ (this.heading.querySelector(`.${sort}`)).focus();
    };
    const header =
      order && head.kind === "tokens" && drawTableHeader(order, head.hasProbabilities, onSort);
    if (head.kind === "tokens") this.heading.replaceChildren(...(header ? [header] : []));
    this.drawIndex(true);
    this.pointer.showFacts(this.pointer.selected);
    this.scroller.show(this.layout(), blocks, keepPlace);
  }

  /** @returns {import("./chips.js").Style} */
  get style() {
    const { view, promptView, scale } = this.preferences;
    if (this.head.kind === "request")
      return { scale, shows: promptView === "Flow" ? "text" : "ids", parts: this.head.parts };
    return { scale, shows: view === "Flow" && this.head.kind === "tokens" ? "text" : "bars" };
  }

  layout() {
    const { head, entries, tableOrder, style } = this;
    const fetch = async (indices) => {
      const found = await this.source.blocks(indices, tableOrder);
      return found && head === this.head ? this.absorb(found) : [];
    };
    const common = { fetch, count: head.blockCount, estimate: BLOCK_HEIGHTS[style.shows] };
    if (head.kind === "lanes") {
      const names = head.lanes.map((lane) => lane.label);
      const draw = (block, node) => drawColumns(block, entries, style, node);
      return { ...common, draw, afterDraw: (node) => labelLanes(node, names) };
    }
    if (tableOrder && head.kind === "tokens") {
      const draw = ({ runs }) => drawRows(runs[0], entries[0], style.scale, head.hasProbabilities);
      const count = Math.ceil(head.drawnTokens / head.tableRows);
      return { fetch, count, estimate: BLOCK_HEIGHTS.table, draw };
    }
    return { ...common, draw: ({ runs }, node) => drawLines(runs[0], entries[0], style, node) };
  }
}
