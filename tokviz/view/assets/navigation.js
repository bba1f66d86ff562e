// Move among the drawn tokens with the keyboard.

export const tokensIn = (node) => [...node.querySelectorAll('[data-testid="token"]')];

// The nearest token in the next row up or down.
function vertical(tokens, from, direction) {
  const origin = from.getBoundingClientRect();
  const distance = (node) => {
    const box = node.getBoundingClientRect();
    const rows = Math.round((direction * (box.top - origin.top)) / origin.height);
    return rows > 0 ? 1e4 * rows + Math.abs(box.left - origin.left) : Infinity;
  };
  const distances = tokens.map(distance);
  const nearest = Math.min(...distances);
  return nearest < Infinity ? tokens[distances.indexOf(nearest)] : null;
}

export async function moveFocus(event, scroller) {
  const from = event.target;
  const lane = () => tokensIn(scroller.list).filter((node) => node.token.lane === from.token.lane);
  const edge = async (block, at) =>
    tokensIn((await scroller.reveal(block)) ?? scroller.list).at(at);
  const moves = {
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
