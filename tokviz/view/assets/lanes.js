// Several tokenizers on one text: their totals, and columns in which the lanes line up.
import { drawDropped, itemsOf, Spares } from "./chips.js";
import { arrange, el, grouped, percent, withAttributes } from "./dom.js";
import { drawCount } from "./summary.js";

/** @param {Shape.Lane[]} lanes */
export function drawComparison(lanes) {
  const most = Math.max(1, ...lanes.map((lane) => lane.tokens));
  /** @type {Record<string, (lane: Shape.Lane) => string | Node>} */
  const columns = {
    Tokenizer: (lane) => lane.label,
    Tokens: (lane) => {
      const bar = el("span", lane.lossy ? "bar hatched" : "bar");
      bar.style.width = percent(lane.tokens / most, 2);
      return el("span", "counted", el("span", "length", bar), drawCount("span", lane.tokens));
    },
    "Against the fewest": (lane) => {
      const title = "Some of the text became unknown, so this count isn't ranked.";
      if (lane.lossy) return withAttributes(el("b", "loss", "loses text"), { title });
      return lane.ratio == null ? "–" : `${lane.ratio.toFixed(2)}×`;
    },
    "Characters a token": (lane) => lane.charactersPerToken.toFixed(1),
    "Byte fallbacks": (lane) => grouped(lane.byteFallbacks),
    Unknowns: (lane) => (lane.unknowns ? el("b", "loss", `⚠ ${grouped(lane.unknowns)}`) : "0"),
    "Decodes back": (lane) => (lane.roundTrips ? "yes" : el("b", "loss", "no")),
    "Scores are": (lane) => lane.sort,
  };
  const header = el("tr", "", ...Object.keys(columns).map((title) => el("th", "", title)));
  const body = lanes.map((lane) =>
    el("tr", "", ...Object.values(columns).map((draw) => el("td", "", draw(lane)))),
  );
  return el("table", "comparison", header, ...body);
}

/**
 * @type {(column: Shape.Column, runs: Shape.TokenColumns[],
 *   entries: Shape.EntriesById[], style) => any}
 */
function columnItem(column, runs, entries, style) {
  const cells = runs.map((run, lane) => {
    const [from, to] = column.cuts[lane];
    return itemsOf(run, from, to, entries[lane], style, lane);
  });
  const classes = ["column", column.difference != null && "differs", column.slice];
  const className = classes.filter(Boolean).join(" ");
  const drawCell = (items) => {
    const dropped = !items.length && column.dropped && drawDropped(column.dropped);
    return el("div", "cell", dropped, ...items.map((item) => item.draw()));
  };
  const keys = cells.map((items) => items.map((item) => item.key));
  return {
    key: JSON.stringify([className, column.dropped, keys]),
    tokens: cells.flat().flatMap((item) => item.tokens),
    draw: () => el("div", className, ...cells.map(drawCell)),
  };
}

/** @param {Shape.Block} block Drawn into `node`, if it has been drawn there before. */
export function drawColumns({ runs, columns }, entries, style, node = el("div", "block lanes")) {
  const spares = new Spares([...node.querySelectorAll(".column")]);
  const drawn = columns.map((column) => {
    const item = spares.nodeFor(columnItem(column, runs, entries, style));
    return withAttributes(item, { "data-difference": column.difference ?? "" });
  });
  arrange(node, drawn);
  return node;
}

// Name the lanes beside each row that the columns wrapped into, like the staves of a score.
export function labelLanes(node, names) {
  const wrapping = [...node.children].map(
    (column) => column.offsetWidth >= node.clientWidth - column.offsetLeft - 1,
  );
  for (const [at, column] of [...node.children].entries())
    column.classList.toggle("wraps", wrapping[at] && !column.matches(".first, .middle, .last"));
  const firsts = new Map([...node.children].reverse().map((column) => [column.offsetTop, column]));
  const cells = [...firsts.values()].flatMap((column) => [...[...column.children].entries()]);
  const labels = cells
    .filter(([, cell]) => cell.offsetHeight)
    .map(([lane, cell]) => {
      const label = el("div", "lane-name", el("span", "", names[lane]));
      label.style.top = `${cell.offsetTop}px`;
      return withAttributes(label, { title: names[lane] });
    });
  node.append(...labels);
}
