// Join the editor to a viewer, through the app's own routes.
import { button, el, withAttributes } from "./dom.js";
import { Editor } from "./editor.js";
import { Viewer } from "./viewer.js";

// Shared by every mount, so that a new page reads the text only after the last edit has arrived.
const shared = (globalThis[Symbol.for("tokviz")] ??= { sending: Promise.resolve() });

export class LiveView {
  constructor(parent) {
    this.editor = new Editor(() => this.refresh(true));
    this.samples = el("div", "samples");
    this.problem = withAttributes(el("div"), { role: "alert" });
    this.viewer = new Viewer({
      blocks: (indices, order) => this.ask("blocks", { indices, order }).catch(() => null),
      explain: (position) =>
        this.ask("explain", { position }).catch(({ message }) => [{ title: "No explanation", text: message }]),
    });
    this.viewer.node.hidden = true;
    this.copyIds = this.copyButton("Copy IDs", () => this.ask("ids"));
    const copyLink = this.copyButton("Copy link", async () => new URL(await this.ask("link"), location.href).href);
    const actions = el("div", "actions", this.samples, el("div", "", this.copyIds, copyLink));
    parent.replaceChildren(this.editor.node, actions, this.problem, this.viewer.node);
  }

  // Called when a setting changes. The text is fetched only when it is another text.
  configure(settings, trigger) {
    const previous = this.settings;
    Object.assign(this, { settings, trigger });
    this.editor.node.hidden = settings.mode === "File";
    this.copyIds.hidden = settings.comparing;
    withAttributes(this.editor.area, { placeholder: settings.placeholder, "aria-label": settings.placeholder });
    const samples = Object.entries(settings.samples).map(([name, text]) => button("plain", () => this.editor.replaceAll(text), name));
    this.samples.replaceChildren(...(samples.length ? ["Try", ...samples] : []));
    if (previous?.mode !== settings.mode) this.editor.area.readOnly = true;
    const linked = new URLSearchParams(location.hash.slice(1)).get("text");
    if (linked != null && settings.mode === "Text") {
      history.replaceState(history.state, "", location.pathname);
      this.adopt(linked, "Text");
      this.unsent = { mode: "Text", text: linked }; // The editor would turn its CRLF into LF.
    }
    // After a restart of the server, the editor has the only copy of the text.
    this.refresh(Boolean(previous) && previous.key !== settings.key && !this.editor.area.readOnly);
  }

  adopt(text, mode) {
    this.editor.show(text);
    this.editorMode = mode;
  }

  async ask(route, body = {}) {
    const request = { ...body, key: this.settings.key, revision: this.revision };
    const response = await fetch(`${this.settings.api}/${route}`, { method: "POST", body: JSON.stringify(request) })
      .then((answer) => answer.json())
      .catch(() => ({ error: "The server doesn't answer. Your text is still here." }));
    if (response.error) throw new Error(response.error);
    return response.result;
  }

  // One request at a time, each with the newest text: so answers can't arrive out of order.
  refresh(edited) {
    if (edited) this.unsent = { mode: this.editorMode, text: this.editor.text };
    if (this.queued) return;
    this.queued = true;
    shared.sending = shared.sending.then(async () => {
      this.queued = false;
      this.viewer.node.classList.add("busy");
      await this.send().catch((error) => this.report(error.message, true));
      this.viewer.node.classList.remove("busy");
    });
  }

  async send() {
    const { mode } = this.settings;
    const edit = this.unsent;
    const needsText = this.editor.area.readOnly && mode !== "File";
    const wanted = this.viewer.wanted;
    const answer = await this.ask("view", { edit, needsText, ...wanted });
    if (this.unsent === edit) this.unsent = null;
    if (needsText && answer.mode === this.settings.mode && this.editor.area.readOnly) this.adopt(answer.text, answer.mode);
    if (answer.problem) return this.report(answer.problem, true);
    this.revision = answer.revision;
    this.viewer.node.hidden = false;
    this.problem.replaceChildren();
    const found = wanted.order === this.viewer.tableOrder ? answer.found : null;
    this.viewer.show(answer.head, found, answer.setUp === this.setUp);
    this.setUp = answer.setUp;
    if (answer.special) {
      const offer = button("plain", () => this.trigger("parse_special", true), "Read it as a special token");
      const text = ["The text spells ", el("code", "", answer.special), ", which is read as ordinary text. "];
      this.viewer.notices.append(el("p", "notice", ...text, offer));
    }
  }

  // Tokens of an earlier text must not pass for this one's.
  report(message, hideTokens) {
    this.problem.replaceChildren(el("p", "notice", message));
    if (hideTokens) this.viewer.node.hidden = true;
  }

  copyButton(name, getText) {
    const onClick = async () => {
      try {
        await shared.sending;
        await navigator.clipboard.writeText(await getText());
        node.textContent = "Copied";
        setTimeout(() => (node.textContent = name), 1200);
      } catch (error) {
        this.report(navigator.clipboard ? error.message : "Copying needs HTTPS or localhost.", false);
      }
    };
    const node = button("plain", onClick, name);
    return node;
  }
}
