// One text, counted three ways: in JavaScript's units, in Python's characters, and as a text
// area shows it, where CRLF is one LF.

const PAIRS = /[\ud800-\udbff][\udc00-\udfff]/g;
const CRLFS = /\r\n/g;

// Where `offset` is once each match of `pattern`, two units long, counts as one.
function shrunk(text, offset, pattern) {
  return offset - (text.slice(0, offset).match(pattern)?.length ?? 0);
}

function grown(text, offset, pattern) {
  let place = offset;
  for (const { index } of text.matchAll(pattern)) {
    if (index >= place) break;
    place++;
  }
  return place;
}

export const toCharacters = (text, units) => shrunk(text, units, PAIRS);
export const fromCharacters = (text, characters) => grown(text, characters, PAIRS);
export const toShown = (text, units) => shrunk(text, units, CRLFS);
export const fromShown = (text, shown) => grown(text, shown, CRLFS);
export const asShown = (text) => text.replace(/\r\n?/g, "\n");

// Whether `index` is inside a character or a CRLF.
export const isInside = (text, index) =>
  index > 0 && /^(\r\n|[\ud800-\udbff][\udc00-\udfff])$/.test(text.slice(index - 1, index + 1));

// What turned `before` into `after`. The caret tells which of several like characters is new.
export function difference(before, after, caret) {
  let tail = 0;
  const mostTail = Math.min(before.length, after.length - caret);
  while (tail < mostTail && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  let start = 0;
  const mostStart = Math.min(before.length, after.length) - tail;
  while (start < mostStart && before[start] === after[start]) start++;
  if (isInside(before, start) || isInside(after, start)) start--;
  if (isInside(before, before.length - tail)) tail--;
  return { start, end: before.length - tail, inserted: after.slice(start, after.length - tail) };
}
