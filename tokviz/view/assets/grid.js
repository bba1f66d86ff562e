// A batch as the model receives it: a row for each text, and a column for each position.
import { drawLabel, el } from "./dom.js";

/** @param {Shape.Grid} grid */
export function drawGrid({ rows, names, notice }) {
  const drawCell = ({ label, values, role }) =>
    el("td", role, drawLabel(label), ...values.map((value) => el("div", "", String(value))));
  const drawn = rows.map(({ cells, cut }, index) => {
    const legend = el(
      "th",
      "",
      el("div", "", `Text ${index + 1}`),
      ...names.map((name) => el("div", "", name)),
    );
    const lost = cut.map((label) => el("div", "", "cut: ", drawLabel(label, "text struck")));
    return el("tr", "", legend, ...cells.map(drawCell), el("td", "lost", ...lost));
  });
  const node = el("div", "grid", el("table", "", ...drawn));
  node.tabIndex = 0;
  return el("div", "", node, el("p", "why", notice));
}
