// The token view. A source gives it a head and blocks, from the server or from the page itself.
import { button, el, grouped, segmented, withAttributes } from "./dom.js";
import { drawColumns, drawLines, drawRows, drawTableHeader, labelSystems } from "./layouts.js";
import { keepTabStop, moveFocus, tokensIn } from "./navigation.js";
import { drawExplanation, drawFacts, drawLowest } from "./panel.js";
import { Scroller } from "./scroller.js";
import { drawComparison, drawTotals, legendText } from "./summary.js";

const VIEWS = ["Bars", "Flow", "Table"];
const BLOCK_HEIGHTS = { Bars: 760, Flow: 260, Table: 48 * 29 };

export class Viewer {
  // A source has `blocks(indices, order)`, and may have `explain(position)`.
  // The reader's choices of view, scale and order are read from `preferences`, and kept there.
  constructor(source, preferences = {}) {
    const order = { sort: "position", descending: false };
    Object.assign(this, { source, preferences, view: "Bars", scale: 0, order }, preferences);
    this.scroller = new Scroller(() => keepTabStop(this.scroller.list));
    for (const name of [
      "overview",
      "totals",
      "notices",
      "heading",
      "facts",
      "explanation",
      "lowest",
    ]) {
      this[name] = el("div", name);
    }
    this.notices.setAttribute("role", "status");
    this.facts.setAttribute("aria-live", "polite");
    this.legend = el("details", "legend", el("summary"), el("p"));
    this.differenceText = el("span");
    const steps = [
      button("plain", () => this.step(-1), "← Previous"),
      button("plain", () => this.step(1), "Next →"),
    ];
    const controls = el(
      "div",
      "controls",
      el("div", "differences", this.differenceText, ...steps),
      el(
        "div",
        "views",
        segmented("View", VIEWS, VIEWS.indexOf(this.view), (index) =>
          this.change({ view: VIEWS[index] }),
        ),
      ),
      segmented("Scale of the bars", ["Min–max", "Log rank"], this.scale, (scale) =>
        this.change({ scale }),
      ),
    );
    const panel = el("aside", "panel", this.facts, this.explanation, this.lowest);
    const main = el("div", "main", this.heading, this.scroller.node, this.legend);
    const toolbar = el("div", "toolbar", this.totals, controls);
    this.node = el(
      "div",
      "viewer",
      this.overview,
      toolbar,
      this.notices,
      el("div", "body", main, panel),
    );
    this.listen(
      withAttributes(this.scroller.list, {
        role: "group",
        "aria-label": "Tokens. Arrow keys move.",
      }),
    );
  }

  listen(list) {
    const on = (type, handle) =>
      list.addEventListener(type, (event) => {
        const node = event.target.closest('[data-testid="token"]');
        if (node) handle(node, event);
      });
    on("mouseover", (node) => this.describe(node.token));
    on("focusin", (node) => {
      keepTabStop(list, node);
      this.describe(node.token);
    });
    on("click", (node) => this.select(node));
    on("keydown", (node, event) => {
      if (event.key === "Enter") this.select(node);
      else moveFocus(event, this.scroller);
    });
    list.addEventListener("mouseleave", () => this.describe(this.selected));
  }

  // What the next answer should bring, so that one round trip is enough to draw it.
  get wanted() {
    const [first, stop] = this.scroller.range;
    const count = Math.min(Math.max(stop - first, 2), 16);
    return {
      indices: Array.from({ length: count }, (_, offset) => first + offset),
      order: this.tableOrder,
    };
  }

  get tableOrder() {
    return this.view === "Table" && this.head?.kind === "tokens" ? this.order : null;
  }

  // `found` has blocks in the table's `order`, or in the text's if that is null. `isEdit` says
  // that only the text has changed, and not the tokenizers or their settings.
  show(head, found, { order = null, isEdit = false } = {}) {
    const [oldHead, oldBlocks] = [this.head, this.scroller.blocks];
    Object.assign(this, {
      head,
      entries: head.entries.map((own) => ({ ...own })),
      selected: null,
      difference: -1,
    });
    this.node.dataset.kind = head.kind;
    if (head.kind === "lanes") {
      const count = head.differences.at(-1);
      this.overview.replaceChildren(drawComparison(head.rows));
      this.differenceText.textContent = `${grouped(count)} ${count === 1 ? "difference" : "differences"}`;
    } else {
      this.totals.replaceChildren(...drawTotals(head.totals));
    }
    this.notices.replaceChildren(...head.notices.map((notice) => el("p", "notice", notice)));
    this.explanation.replaceChildren();
    const blocks = new Map(
      Object.entries(this.absorb(order === this.tableOrder ? found : null)).map(
        ([index, block]) => [Number(index), block],
      ),
    );
    const isUnchanged = (index) =>
      isEdit &&
      blocks.has(index) &&
      head.differences?.[index] === oldHead.differences?.[index] &&
      JSON.stringify(blocks.get(index)) === JSON.stringify(oldBlocks.get(index));
    for (const node of this.node.querySelectorAll(".selected, .linked, .current")) {
      node.classList.remove("selected", "linked", "current");
    }
    this.draw(blocks, true, isUnchanged);
  }

  absorb(found) {
    found?.entries.forEach((own, lane) => Object.assign(this.entries[lane], own));
    return found?.blocks ?? {};
  }

  change(settings) {
    const before = this.tableOrder;
    Object.assign(this, Object.assign(this.preferences, settings));
    if (!this.head) return;
    const sameBlocks = before === this.tableOrder;
    const { range, heights } = this.scroller;
    this.draw(sameBlocks ? this.scroller.blocks : new Map(), !settings.view && sameBlocks);
    // Another view of the text opens at about the same place in it.
    if (settings.view && range[0] && (sameBlocks || this.order.sort === "position")) {
      this.scroller.reveal(Math.floor((range[0] * this.scroller.heights.length) / heights.length));
    }
  }

  draw(blocks, keepPlace, isUnchanged) {
    const { head, order, scale } = this;
    const onSort = (sort) => {
      this.change({ order: { sort, descending: sort === order.sort && !order.descending } });
      this.heading.querySelector(`.${sort}`).focus();
    };
    this.heading.replaceChildren(...(this.tableOrder ? [drawTableHeader(order, onSort)] : []));
    legendText(head, scale).forEach((text, at) => (this.legend.children[at].textContent = text));
    if (head.kind === "tokens")
      this.lowest.replaceChildren(...drawLowest(head, scale, (...to) => this.goTo(...to)));
    this.showFacts(this.selected);
    this.scroller.show(this.layout(), blocks, keepPlace, isUnchanged);
  }

  layout() {
    const { head, entries, tableOrder } = this;
    const style = { scale: this.scale, textOnly: this.view === "Flow" && head.kind === "tokens" };
    const fetch = async (indices) => {
      const found = await this.source.blocks(indices, tableOrder);
      return head === this.head ? this.absorb(found) : {};
    };
    const common = {
      fetch,
      count: head.blockCount,
      estimate: BLOCK_HEIGHTS[head.kind === "lanes" ? "Bars" : this.view],
    };
    if (head.kind === "lanes") {
      const names = head.rows.map((row) => row.label);
      const draw = (block, index) => drawColumns(block, entries, style, head.differences[index]);
      return { ...common, draw, afterDraw: (node) => labelSystems(node, names) };
    }
    if (!tableOrder) return { ...common, draw: (block) => drawLines(block, entries[0], style) };
    const count = Math.ceil((head.drawnTokens ?? head.totals.tokens) / head.tableRows);
    return { ...common, count, draw: (block) => drawRows(block, entries[0], style) };
  }

  showFacts(token) {
    const action =
      this.source.explain && this.head.kind === "tokens"
        ? " Click it to see why it was split so."
        : "";
    const hint = () => [
      el("p", "why", `Point at a token, or Tab to it, for its details.${action}`),
    ];
    this.facts.replaceChildren(...(token ? drawFacts(token, this.scale) : hint()));
    this.facts.classList.toggle("filled", Boolean(token));
  }

  // Show a token's facts, and mark the same entry elsewhere and the same text in other lanes.
  describe(token) {
    this.showFacts(token);
    const isLinked = (other) =>
      other.lane === token.lane
        ? other.id === token.id
        : other.start < token.end && token.start < other.end;
    for (const node of tokensIn(this.scroller.list)) {
      node.classList.toggle("linked", Boolean(token) && isLinked(node.token));
    }
  }

  async select(node) {
    const token = (this.selected = node.token);
    for (const other of tokensIn(this.scroller.list))
      other.classList.toggle("selected", other === node);
    this.describe(token);
    if (this.head.kind !== "tokens" || !this.source.explain) return;
    const sections = await this.source.explain(token.position);
    if (token !== this.selected) return;
    this.explanation.replaceChildren(...drawExplanation(sections));
    this.facts.scrollIntoView({ block: "nearest", behavior: "smooth" }); // On a phone it is below.
  }

  async goTo(block, position) {
    if (this.tableOrder) this.node.querySelector(".views button").click();
    const drawn = await this.scroller.reveal(block);
    const node = drawn && tokensIn(drawn).find((other) => other.token.position === position);
    if (!node) return;
    node.focus();
    this.select(node);
  }

  async step(direction) {
    const before = this.head.differences.slice(0, this.head.blockCount + 1);
    const count = before.at(-1);
    if (!count) return;
    const difference = (this.difference =
      (Math.max(this.difference, direction < 0 ? 0 : -1) + direction + count) % count);
    this.differenceText.textContent = `Difference ${grouped(difference + 1)} of ${grouped(count)}`;
    const block = await this.scroller.reveal(before.findIndex((total) => total > difference) - 1);
    this.node.querySelector(".current")?.classList.remove("current");
    const column = block?.querySelector(`[data-difference="${difference}"]`);
    column?.classList.add("current");
    column?.scrollIntoView({ block: "nearest" });
  }
}
