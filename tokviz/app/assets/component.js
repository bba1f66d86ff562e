// The app's Streamlit component. It is called again whenever its data or the theme changes.
import { el } from "../../view/assets/dom.js";
import { drawEmbedded } from "../../view/assets/embedded.js";
import { LiveView } from "./live.js";
import { greet, keep } from "./visit.js";

export default function component({ data, parentElement, setTriggerValue }) {
  const root =
    parentElement.querySelector(".tokviz") ?? parentElement.appendChild(el("div", "tokviz"));
  const source = new TextDecoder().decode(data);
  if (source === root.source) return;
  root.source = source;
  /** @type {Shape.LiveSettings | Shape.GreetingSettings | Shape.TabSettings | Shape.Fixed} */
  const settings = JSON.parse(source);
  // Runs the page again, after the action that it has under this name.
  const act = (name, value = null) => setTriggerValue("action", [name, value]);
  if (settings.kind === "greeting") {
    greet(settings, act);
  } else if (settings.kind === "tab") {
    keep(settings, act);
  } else if (settings.kind === "live") {
    root.live ??= new LiveView(root);
    root.live.configure(settings, act);
  } else {
    drawEmbedded(root, settings, act);
  }
}
