// The two ways in: as a Streamlit component, and as a page of its own.
import { el } from "./dom.js";
import { drawEmbedded } from "./embedded.js";
import { LiveView } from "./live.js";

// Streamlit calls this again whenever the data or the theme changes.
export default function component({ data, parentElement, setTriggerValue }) {
  const root =
    parentElement.querySelector(".tokviz") ?? parentElement.appendChild(el("div", "tokviz"));
  const source = new TextDecoder().decode(data);
  if (source === root.source) return;
  root.source = source;
  const { live, embedded } = JSON.parse(source);
  if (live) (root.live ??= new LiveView(root)).configure(live, setTriggerValue);
  else drawEmbedded(root, embedded);
}

export function standalone(payload) {
  drawEmbedded(document.body.appendChild(el("div", "tokviz")), payload);
  const frame = window.frameElement;
  if (!frame) return;
  document.body.classList.add("framed");
  new ResizeObserver(
    () => (frame.style.height = `${document.documentElement.offsetHeight}px`),
  ).observe(document.body);
}
