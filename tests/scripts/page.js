// A page without a browser. It lays nothing out, so tests supply any size that matters.
import { Window } from "happy-dom";

export const window = new Window();
Object.assign(globalThis, {
  document: window.document,
  getComputedStyle: () => ({ maxHeight: "500px" }),
  requestAnimationFrame: (work) => setTimeout(work),
  ResizeObserver: window.ResizeObserver,
});

export function seeded(seed) {
  let state = seed;
  return (limit) => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
}
