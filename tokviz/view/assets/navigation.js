// Move among the drawn tokens with the keyboard.
import { tokensIn } from "./chips.js";

function closest(tokens, distance) {
  const distances = tokens.map((node) => distance(node.getBoundingClientRect()));
  const least = Math.min(...distances);
  return least < Infinity ? tokens[distances.indexOf(least)] : null;
}

// The nearest token in the next row up or down.
function vertical(tokens, from, direction) {
  const origin = from.getBoundingClientRect();
  return closest(tokens, (box) => {
    const rows = Math.round((direction * (box.top - origin.top)) / origin.height);
    return rows > 0 ? 1e4 * rows + Math.abs(box.left - origin.left) : Infinity;
  });
}

function nearestTo(tokens, { top, left }) {
  return closest(tokens, (box) => 1e3 * Math.abs(box.top - top) + Math.abs(box.left - left));
}

export async function moveFocus(event, scroller) {
  const from = event.target;
  const lane = () => tokensIn(scroller.list).filter((node) => node.token.lane === from.token.lane);
  const edge = async (block, at) =>
    tokensIn((await scroller.reveal(block)) ?? scroller.list).at(at);
  const turnPage = async (direction) => {
    const before = from.getBoundingClientRect();
    await scroller.turnPage(direction);
    return nearestTo(lane(), before);
  };
  const moves = {
    PageUp: () => turnPage(-1),
    PageDown: () => turnPage(1),
    ArrowLeft: () => lane()[lane().indexOf(from) - 1],
    ArrowRight: () => lane()[lane().indexOf(from) + 1],
    ArrowUp: () => vertical(tokensIn(scroller.list), from, -1),
    ArrowDown: () => vertical(tokensIn(scroller.list), from, 1),
    Home: () => edge(0, 0),
    End: () => edge(scroller.heights.length - 1, -1),
  };
  if (!moves[event.key]) return;
  event.preventDefault();
  (await moves[event.key]())?.focus();
}

// The tokens are one stop for the Tab key.
export function keepTabStop(list, preferred) {
  const current = list.querySelector('[tabindex="0"]');
  const stop = preferred ?? current ?? list.querySelector('[data-testid="token"]');
  if (current) current.tabIndex = -1;
  if (stop) stop.tabIndex = 0;
}
