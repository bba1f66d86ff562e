// The view as a page of its own: an export, or a frame in a notebook.
import { el } from "./dom.js";
import { drawEmbedded } from "./embedded.js";

/** @param {Shape.Fixed} payload */
export function standalone(payload) {
  drawEmbedded(document.body.appendChild(el("div", "tokviz")), payload);
  const frame = /** @type {HTMLElement} */ (window.frameElement);
  if (!frame) return;
  document.body.classList.add("framed");
  new ResizeObserver(() => {
    frame.style.height = `${document.documentElement.offsetHeight}px`;
  }).observe(document.body);
}
