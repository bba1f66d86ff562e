// What stands above and below the tokens: totals, the comparison table, and the legend.
import { el, grouped, percent, withAttributes } from "./dom.js";

const drawCount = (tag, count) =>
  withAttributes(el(tag, "", grouped(count)), { "data-testid": "token-count" });

export function drawTotals(totals) {
  const unit = (name) => (totals[name] === 1 ? name.slice(0, -1) : name);
  const figure = (name) =>
    el("span", "total", el("b", "", grouped(totals[name])), ` ${unit(name)}`);
  return [
    el("span", "total", drawCount("b", totals.tokens), ` ${unit("tokens")}`),
    ...["characters", "words", "bytes"].map(figure),
    el("span", "total", el("b", "", totals.characters_per_token.toFixed(1)), " characters a token"),
  ];
}

export function drawComparison(rows) {
  const most = Math.max(1, ...rows.map((row) => row.tokens));
  const drawTokens = (row) => {
    const bar = el("span", "bar");
    bar.style.width = percent(row.tokens / most, 2);
    return el("span", "counted", el("span", "length", bar), drawCount("span", row.tokens));
  };
  const columns = {
    Tokenizer: (row) => row.label,
    Tokens: drawTokens,
    "Against the fewest": (row) => (row.ratio == null ? "–" : `${row.ratio.toFixed(2)}×`),
    "Characters a token": (row) => row.characters_per_token.toFixed(1),
    "Byte fallbacks": (row) => grouped(row.byte_fallbacks),
    Unknowns: (row) => (row.unknowns ? el("b", "loss", `⚠ ${grouped(row.unknowns)}`) : "0"),
    "Decodes back": (row) => (row.round_trips ? "yes" : el("b", "loss", "no")),
    "Scores are": (row) => row.sort,
  };
  const header = el("tr", "", ...Object.keys(columns).map((title) => el("th", "", title)));
  const body = rows.map((row) =>
    el("tr", "", ...Object.values(columns).map((draw) => el("td", "", draw(row)))),
  );
  return el("table", "comparison", header, ...body);
}

const SCALES = [
  "A bar is the score's place between this vocabulary's lowest and highest learned score.",
  "A bar is 1 − log(rank) / log(entries), which spreads the common tokens out.",
];
const KEY =
  "Grey: a single character, listed after all merges. Hatched: no learned score. " +
  "A dashed box holds tokens that share a character. · is a space, ↵ a line break and → a tab.";

export function legendText(head, scale) {
  if (head.kind === "lanes") {
    return [
      "Outlined in amber: the tokenizers split this stretch differently. Bars don't compare across lanes.",
      `A score is neither a frequency nor a next-token probability. ${SCALES[scale]} ${KEY}`,
    ];
  }
  const { sort, meaning, caveat } = head.scores;
  return [`The score is ${sort}. ${caveat}`, `${meaning} ${SCALES[scale]} ${KEY}`];
}
