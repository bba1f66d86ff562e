// Draw from data that is inside the page: an export, a notebook, or a fixed panel of the app.
import { el } from "./dom.js";
import { drawGrid } from "./grid.js";
import { drawLists } from "./layouts.js";
import { drawExplanation } from "./panel.js";
import { Viewer } from "./viewer.js";

// Python sorted the distinct IDs. Each token takes its ID's place.
function tableRows(payload, sort) {
  const rows = Object.values(payload.blocks).flatMap((block) =>
    block.ids.map((id, at) => [block.first + at, id, block.starts[at], block.ends[at]]),
  );
  const places = new Map(payload.orders[sort]?.map((id, place) => [id, place]));
  return places.size ? rows.sort((a, b) => places.get(a[1]) - places.get(b[1])) : rows;
}

export function drawEmbedded(parent, payload) {
  if (payload.grid) return parent.replaceChildren(drawGrid(payload.grid));
  if (payload.lists) return parent.replaceChildren(drawLists(payload));
  if (payload.sections)
    return parent.replaceChildren(el("div", "lesson", ...drawExplanation(payload.sections)));
  const { head } = payload;
  const sorted = {};
  const tableBlock = (index, { sort, descending }) => {
    const all = (sorted[[sort, descending]] ??= descending
      ? tableRows(payload, sort).reverse()
      : tableRows(payload, sort));
    const rows = all.slice(index * head.tableRows, (index + 1) * head.tableRows);
    const [positions, ids, starts, ends] = [0, 1, 2, 3].map((column) =>
      rows.map((row) => row[column]),
    );
    return { positions, ids, starts, ends };
  };
  const blocks = async (indices, order) => ({
    entries: [],
    blocks: Object.fromEntries(
      indices.map((index) => [index, order ? tableBlock(index, order) : payload.blocks[index]]),
    ),
  });
  const viewer = new Viewer({ blocks });
  parent.replaceChildren(viewer.node);
  const last = payload.blocks[head.blockCount - 1];
  viewer.show({ ...head, drawnTokens: last?.ids ? last.first + last.ids.length : 0 }, payload);
}
