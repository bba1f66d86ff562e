// Draw tokens. Each node keeps its token's facts in `node.token`, for hover and focus.
import { drawLabel, el, groupBy, percent, withAttributes } from "./dom.js";

/**
 * @typedef {{id: number, position: number, lane: number, note: Shape.TokenNote, entry: Shape.Entry,
 *   start: number, end: number}} Token
 * @typedef {HTMLElement & {token: Token}} Chip
 * @typedef {{scale: number, shows: "text" | "ids" | "bars", parts?: Shape.PartSummary[]}} Style
 * @typedef {{key: string, tokens: Token[], draw: () => HTMLElement}} Item
 */

/** @returns {Chip[]} */
export const tokensIn = (node) => [...node.querySelectorAll('[data-testid="token"]')];

/** @param {Shape.Entry} entry */
export function drawTrack(entry, scale) {
  if (!entry.bars) return el("span", "track hatched");
  const bar = el("span", entry.grey ? "bar grey" : "bar");
  bar.style.width = percent(entry.bars[scale], 2);
  return el("span", "track", bar);
}

/** @param {Shape.Entry} entry */
export function barText(entry, scale) {
  if (entry.bars) return percent(entry.bars[scale]);
  return entry.unseen ? "unseen" : "";
}

export const probabilityText = (value) =>
  value < 0.0001 ? "<0.01%" : percent(value, value < 0.1 ? 2 : 0);

/** @param {Token} token */
export function markAsToken(node, token) {
  node.token = token;
  node.tabIndex = -1;
  node.querySelector(".bar")?.setAttribute("data-testid", "token-bar");
  return withAttributes(node, { "data-testid": "token", "data-id": token.id });
}

const NO_NOTE = {};

/**
 * @type {(run: Shape.TokenColumns, index: number,
 *   entries: Shape.EntriesById, lane?: number) => Token}
 */
export const tokenAt = (run, index, entries, lane = 0) => ({
  id: run.ids[index],
  position: run.positions ? run.positions[index] : run.first + index,
  lane,
  note: run.notes[index] ?? NO_NOTE,
  entry: entries[run.ids[index]],
  start: run.starts[index],
  end: run.ends[index],
});

/** @type {(token: Token, style: Style) => HTMLElement} */
function drawChip(token, { scale, shows, parts }) {
  const { entry, note } = token;
  const chip = el("span", "token", drawLabel(entry.label));
  if (note.changed) chip.classList.add("changed");
  if (note.tags || note.shaded === false) chip.classList.add("tagged");
  if (note.cut) chip.classList.add("cut");
  if (entry.kind === "unknown" || entry.kind === "special") chip.classList.add(entry.kind);
  if (parts) {
    chip.dataset.part = parts[note.part].kind;
    chip.title = `${token.id} · ${parts[note.part].label}${note.cut ? " · cut" : ""}`;
  }
  if (shows === "ids") chip.append(el("span", "meta", String(token.id)));
  if (shows === "bars") {
    const share = el("span", "", barText(entry, scale));
    chip.append(drawTrack(entry, scale), el("span", "meta", String(token.id), share));
    if (note.tags) chip.append(el("span", "tag", note.tags.join(", ")));
    if (note.probability != null)
      chip.append(el("span", "tag", `p ${probabilityText(note.probability)}`));
  }
  return markAsToken(chip, token);
}

export const drawDropped = (label) =>
  withAttributes(drawLabel(label, "dropped"), { title: "Dropped by the tokenizer" });

/** @type {(token: Token, style: Style) => string} */
const keyOf = ({ id, note }, { parts }) =>
  note === NO_NOTE ? String(id) : JSON.stringify([id, note, parts?.[note.part].label]);

/**
 * Tokens from..to of a run, with those that share a character boxed under that character.
 * @type {(run: Shape.TokenColumns, from: number, to: number, entries: Shape.EntriesById,
 *   style: Style, lane?: number) => Item[]}
 */
export function itemsOf(run, from, to, entries, style, lane = 0) {
  const items = [];
  const addDropped = (label) =>
    label && items.push({ key: `dropped ${label}`, tokens: [], draw: () => drawDropped(label) });
  for (let index = from; index < to; ) {
    const tokens = [tokenAt(run, index++, entries, lane)];
    while (index < to && run.notes[index]?.joined)
      tokens.push(tokenAt(run, index++, entries, lane));
    const { shared, joined, dropped } = tokens[0].note;
    const draw = () => {
      const chips = tokens.map((token) => drawChip(token, style));
      if (!shared && !joined) return chips[0];
      return el("span", "group", drawLabel(shared ?? ["", "…"], "shared"), ...chips);
    };
    addDropped(dropped);
    items.push({ key: tokens.map((token) => keyOf(token, style)).join(), tokens, draw });
    addDropped(tokens.at(-1).note.droppedAfter);
  }
  return items;
}

// Nodes that were drawn before an edit, to be used again for whatever looks the same after it.
export class Spares {
  constructor(nodes = []) {
    this.byKey = groupBy(nodes, (node) => node.key);
  }

  /** @param {Item} item */
  nodeFor({ key, tokens, draw }) {
    const spare = this.byKey.get(key)?.shift();
    if (spare) {
      for (const [at, token] of tokens.entries()) spare.chips[at].token = token;
      return spare;
    }
    const node = draw();
    return Object.assign(node, { key, chips: "token" in node ? [node] : tokensIn(node) });
  }
}
