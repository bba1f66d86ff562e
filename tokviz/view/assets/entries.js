// A vocabulary: its highest and lowest scores, a page of its table, and one entry's panel.
import { button, drawLabel, el, withAttributes } from "./dom.js";
import { drawHeading, drawScore } from "./layouts.js";
import { drawExplanation, drawFacts } from "./panel.js";

/** @param {Shape.EntryTable} table `act(name, value)` asks the page to sort, or to open an entry. */
export function drawEntryTable({ entries, lists, rows, lengths, order, partners, panel }, act) {
  const drawEntry = (place, id, ...cells) => {
    const { label, kind, why } = entries[id];
    const node = button(
      id === panel?.id ? "row selected" : "row",
      () => act("open", id),
      drawLabel(label),
      el("span", "id", String(id)),
      ...cells,
      el("span", "kind", kind),
      drawScore(entries[id], 0),
    );
    return withAttributes(node, { title: why ?? "", "data-id": id, "data-key": `${place} ${id}` });
  };
  /** @param {Shape.EntryList} list */
  const drawList = ({ title, ids }) =>
    el("div", "", el("h2", "", title), el("div", "list", ...ids.map((id) => drawEntry(title, id))));

  const heading = (column, title) =>
    withAttributes(
      drawHeading(column, title, order, () => act("sort", column)),
      { "data-key": column },
    );
  const header = el(
    "div",
    "row header",
    heading("text", "Entry"),
    heading("id", "ID"),
    partners ? el("span", "partner", partners.title) : heading("length", "Length"),
    heading("kind", "Kind"),
    heading("score", "Score"),
  );
  const drawn = rows.ids.map((id, at) => {
    const other = partners ? ["partner", partners.ids[at]] : ["length", lengths[at]];
    return drawEntry("table", id, el("span", String(other[0]), String(other[1])));
  });
  const table = el("div", "entry-table", el("h2", "", rows.title), header, ...drawn);
  const main = el("div", "", el("div", "lists", ...lists.map(drawList)), table);
  if (!panel) return el("div", "browser", main);

  const close = withAttributes(
    button("plain close", () => act("open", null), "✕"),
    { "aria-label": "Close the entry" },
  );
  const facts = el("div", "facts", ...drawFacts({ id: panel.id, entry: entries[panel.id] }, 0));
  const longer = panel.longer.ids.length > 0 && drawList(panel.longer);
  const sections = drawExplanation(panel.sections);
  return el("div", "browser open", main, el("aside", "panel", close, facts, ...sections, longer));
}
