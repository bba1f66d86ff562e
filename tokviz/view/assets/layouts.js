// The ways to lay a block out: bars, flowing text, table rows and aligned lanes.
import { appendChips, barText, drawTrack, markAsToken, tokenAt } from "./chips.js";
import { button, drawLabel, el, grouped, withAttributes } from "./dom.js";

export function drawLines(block, entries, style) {
  const cuts = [0, ...block.lineStarts, block.ids.length];
  const lines = cuts
    .slice(1)
    .map((to, at) => appendChips(el("div", "line"), block, cuts[at], to, entries, style));
  return el("div", style.textOnly ? "block flow" : "block", ...lines);
}

const COLUMNS = {
  position: "#",
  text: "Token",
  id: "ID",
  kind: "Kind",
  span: "Span",
  score: "Score",
};

export function drawTableHeader({ sort, descending }, onSort) {
  const cells = Object.entries(COLUMNS).map(([column, title]) => {
    if (column === "span") return el("span", column, title);
    const arrow = column === sort ? (descending ? " ↓" : " ↑") : "";
    return button(column, () => onSort(column), title + arrow);
  });
  return el("div", "row header", ...cells);
}

const drawScore = (entry, scale) =>
  el(
    "span",
    "score",
    el("span", "raw", entry.score),
    drawTrack(entry, scale),
    el("span", "share", barText(entry, scale)),
  );

export function drawLists({ lists, entries }) {
  const drawEntry = (id) => {
    const entry = entries[id];
    const facts = [
      el("span", "id", String(id)),
      el("span", "kind", entry.kind),
      drawScore(entry, 0),
    ];
    return withAttributes(el("div", "row", drawLabel(entry.label), ...facts), {
      title: entry.why ?? "",
    });
  };
  const drawn = Object.entries(lists).map(([title, ids]) =>
    el("div", "", el("h2", "", title), ...ids.map(drawEntry)),
  );
  return el("div", "lists", ...drawn);
}

export function drawRows(block, entries, { scale }) {
  const rows = block.ids.map((id, index) => {
    const token = tokenAt(block, index, entries);
    const { entry } = token;
    const row = el(
      "div",
      "row",
      el("span", "position", grouped(token.position + 1)),
      drawLabel(entry.label),
      el("span", "id", String(id)),
      el("span", "kind", entry.kind),
      el("span", "span", `${token.start}:${token.end}`),
      drawScore(entry, scale),
    );
    return markAsToken(row, token);
  });
  return el("div", "", ...rows);
}

export function drawColumns(block, entries, style, differencesBefore) {
  let difference = differencesBefore;
  const columns = block.differs.map((differs, at) => {
    const cells = block.runs.map((run, lane) => {
      const cuts = block.cuts[lane];
      return appendChips(
        el("div", "cell"),
        run,
        cuts[at],
        cuts[at + 1],
        entries[lane],
        style,
        lane,
      );
    });
    const column = el("div", differs ? "column differs" : "column", ...cells);
    return block.opens[at] ? withAttributes(column, { "data-difference": difference++ }) : column;
  });
  return el("div", "block lanes", ...columns);
}

// Name the lanes beside each row that the columns wrapped into, like the staves of a score.
export function labelSystems(node, names) {
  for (const top of new Set([...node.children].map((column) => column.offsetTop))) {
    const labels = el(
      "div",
      "lane-names",
      ...names.map((name) => el("div", "", el("span", "", name))),
    );
    labels.style.top = `${top}px`;
    node.append(labels);
  }
}
