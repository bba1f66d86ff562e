// The panel beside the tokens: one token's facts, why it split so, and the lowest scores.
import { barText, drawTrack, probabilityText } from "./chips.js";
import { button, drawLabel, el, grouped, percent } from "./dom.js";

/** @param {Partial<import("./chips.js").Token>} token An entry alone has no span. */
export function drawFacts({ id, entry, note = {}, start, end }, scale) {
  const span = start === end ? `${start}:${end} (inserted)` : `${start}:${end}`;
  const facts = {
    ID: String(id),
    Score: entry.bars ? `${entry.score} → ${percent(entry.bars[scale], 1)}` : entry.score,
    Rank: entry.rank ? grouped(entry.rank) : "none",
    Kind: [entry.kind, ...(note.tags ?? [])].join(", "),
    Piece: el("code", "", entry.piece),
    Bytes: el("code", "", entry.bytes),
    Span: start != null && span,
    Was: note.changed && drawLabel(note.changed),
    Probability: note.probability != null && probabilityText(note.probability),
  };
  const pairs = Object.entries(facts).filter(([, value]) => value);
  return [
    drawLabel(entry.label, "text title"),
    el(
      "dl",
      "",
      ...pairs.map(([name, value]) => el("div", "", el("dt", "", name), el("dd", "", value))),
    ),
    el("p", "why", entry.why),
  ];
}

/**
 * @type {(lowest: Shape.Lowest[],
 *   entries: Shape.EntriesById, scale: number, onChoose) => Node[]}
 */
export function drawLowest(lowest, entries, scale, onChoose) {
  const rows = lowest.map(({ id }, at) => {
    const entry = entries[id];
    const share = el("span", "share", barText(entry, scale));
    return button(
      "low",
      () => onChoose(at),
      drawLabel(entry.label),
      drawTrack(entry, scale),
      share,
    );
  });
  return rows.length ? [el("h2", "", "Lowest scores in this text"), ...rows] : [];
}

/** @param {Shape.MergeStep} step */
function drawStep({ lead, source, pieces, active, note }) {
  const drawn = pieces.map((piece, at) =>
    drawLabel(piece, at === active ? "piece active" : "piece"),
  );
  const before = [lead && el("span", "lead", lead), source && drawLabel(source, "text source")];
  return el("div", "step", ...before, ...drawn, note && el("span", "aside", note));
}

/** @param {Shape.Edge[]} edges */
function drawLattice(edges) {
  const drawn = edges.map(({ start, end, label, note, chosen }) => {
    // Under each single character of a long word, a score would make the lattice too wide.
    const fits = end - start > 1 || edges.every((other) => other.end <= 9);
    const edge = el(
      "span",
      chosen ? "piece active" : "piece",
      drawLabel(label),
      fits && el("small", "", note),
    );
    edge.title = note;
    edge.style.gridColumn = `${start + 1} / ${end + 1}`;
    return edge;
  });
  return el("div", "lattice", ...drawn);
}

/** @param {Shape.PanelSection[]} sections */
export const drawExplanation = (sections) =>
  sections.flatMap(({ title, text, steps = [], lattice }) => [
    el("h2", "", title),
    el("p", "why", text),
    ...(lattice?.length ? [drawLattice(lattice)] : []),
    ...steps.map(drawStep),
  ]);
