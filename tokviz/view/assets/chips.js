// Draw tokens. Each node keeps its token's facts in `node.token`, for hover and focus.
import { drawLabel, el, percent, withAttributes } from "./dom.js";

export function drawTrack(entry, scale) {
  if (!entry.bars) return el("span", "track hatched");
  const bar = el("span", entry.grey ? "bar grey" : "bar");
  bar.style.width = percent(entry.bars[scale], 2);
  return el("span", "track", bar);
}

export const barText = (entry, scale) =>
  entry.bars ? percent(entry.bars[scale]) : entry.unseen ? "unseen" : "";

export const probabilityText = (value) =>
  value < 0.0001 ? "<0.01%" : percent(value, value < 0.1 ? 2 : 0);

export function markAsToken(node, token) {
  node.token = token;
  node.tabIndex = -1;
  node.querySelector(".bar")?.setAttribute("data-testid", "token-bar");
  return withAttributes(node, { "data-testid": "token", "data-id": token.id });
}

export function tokenAt(run, index, entries, lane = 0) {
  const id = run.ids[index];
  const position = run.positions ? run.positions[index] : run.first + index;
  const note = run.notes?.[index] ?? {};
  return {
    id,
    position,
    lane,
    note,
    entry: entries[id],
    start: run.starts[index],
    end: run.ends[index],
  };
}

function drawChip(token, { scale, textOnly }) {
  const { entry, note } = token;
  const chip = el("span", token.position % 2 ? "token odd" : "token", drawLabel(entry.label));
  if (note.changed) chip.classList.add("changed");
  if (note.tags) chip.classList.add("tagged");
  if (entry.kind === "unknown" || entry.kind === "special") chip.classList.add(entry.kind);
  if (!textOnly) {
    const share = el("span", "", barText(entry, scale));
    chip.append(drawTrack(entry, scale), el("span", "meta", String(token.id), share));
    if (note.tags) chip.append(el("span", "tag", note.tags.join(", ")));
    if (note.probability != null)
      chip.append(el("span", "tag", `p ${probabilityText(note.probability)}`));
  }
  return markAsToken(chip, token);
}

const drawDropped = (label) =>
  withAttributes(drawLabel(label, "dropped"), { title: "Dropped by the tokenizer" });

// Append tokens from..to of a run, boxing those that share a character under that character.
export function appendChips(parent, run, from, to, entries, style, lane = 0) {
  let group = null;
  for (let index = from; index < to; index++) {
    const token = tokenAt(run, index, entries, lane);
    const { note } = token;
    if (note.dropped) parent.append(drawDropped(note.dropped));
    if (note.shared || (note.joined && !group)) {
      group = el("span", "group", drawLabel(note.shared ?? ["", "…"], "shared"));
      parent.append(group);
    } else if (!note.joined) {
      group = null;
    }
    (group ?? parent).append(drawChip(token, style));
    if (note.droppedAfter) parent.append(drawDropped(note.droppedAfter));
  }
  return parent;
}
