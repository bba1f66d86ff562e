// Join the editor to a viewer, through the app's own routes.
import { button, el, withAttributes } from "./dom.js";
import { Editor } from "./editor.js";
import { Viewer } from "./viewer.js";

// What outlasts a change of page, and a restart of the server. Texts are kept by input mode.
const shared = (globalThis[Symbol.for("tokviz")] ??= {
  sending: Promise.resolve(),
  texts: {},
  unsent: {},
  preferences: {},
});
const RETRY_MILLISECONDS = 1500;

export class LiveView {
  constructor(parent) {
    this.editor = new Editor(() => this.edited());
    this.samples = el("div", "samples");
    this.problem = withAttributes(el("div"), { role: "alert" });
    const source = {
      blocks: (indices, order) => this.ask("blocks", { indices, order }).catch(() => null),
      explain: (position) =>
        this.ask("explain", { position }).catch(({ message }) => [
          { title: "No explanation", text: message },
        ]),
    };
    this.viewer = new Viewer(source, shared.preferences);
    this.viewer.node.hidden = true;
    this.copyIds = this.copyButton("Copy IDs", () => this.ask("ids"));
    const copyLink = this.copyButton(
      "Copy link",
      async () => new URL(await this.ask("link"), location.href).href,
    );
    const actions = el("div", "actions", this.samples, el("div", "", this.copyIds, copyLink));
    parent.replaceChildren(this.editor.node, actions, this.problem, this.viewer.node);
  }

  // Called when a setting changes. The text is fetched only when it is another text.
  configure(settings, trigger) {
    const previous = this.settings;
    Object.assign(this, { settings, trigger });
    this.editor.node.hidden = settings.mode === "File";
    this.copyIds.hidden = settings.comparing;
    withAttributes(this.editor.area, {
      placeholder: settings.placeholder,
      "aria-label": settings.placeholder,
    });
    const samples = Object.entries(settings.samples).map(([name, text]) =>
      button("plain", () => this.editor.replaceAll(text), name),
    );
    this.samples.replaceChildren(...(samples.length ? ["Try", ...samples] : []));
    if (previous?.mode !== settings.mode) this.editor.area.readOnly = true;
    const linked = new URLSearchParams(location.hash.slice(1)).get("text");
    if (!shared.key && linked != null) shared.texts.Text = linked;
    // A new session knows nothing of the text, whether that came from a link or was typed.
    if (shared.key !== settings.key)
      Object.assign(shared, { key: settings.key, unsent: { ...shared.texts } });
    if (settings.mode in shared.unsent) this.adopt(shared.unsent[settings.mode], settings.mode);
    this.refresh();
  }

  adopt(text, mode) {
    if (!this.editor.area.readOnly) return;
    this.editor.show((shared.texts[mode] = text));
    this.editor.last = null;
    this.editorMode = mode;
  }

  edited() {
    // The address of a link no longer describes the page.
    if (location.hash.startsWith("#text="))
      history.replaceState(history.state, "", location.pathname);
    shared.texts[this.editorMode] = shared.unsent[this.editorMode] = this.editor.text;
    this.refresh();
  }

  async ask(route, body = {}) {
    const request = { ...body, key: this.settings.key, revision: this.revision };
    const response = await fetch(`${this.settings.api}/${route}`, {
      method: "POST",
      body: JSON.stringify(request),
    })
      .then((answer) => answer.json())
      .catch(() => ({
        error: "The server doesn't answer. Your text is still here.",
        disconnected: true,
      }));
    if (response.disconnected) this.reconnect();
    if (response.error) throw new Error(response.error);
    return response.result;
  }

  // Running the page again starts a new session, if the old one is gone.
  reconnect() {
    clearTimeout(this.retry);
    this.retry = setTimeout(() => {
      if (!this.problem.isConnected) return;
      this.trigger("rerun", true);
      this.refresh();
    }, RETRY_MILLISECONDS);
  }

  // One request at a time, each with the newest text: so answers can't arrive out of order.
  refresh() {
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
    const { mode, longestText } = this.settings;
    // A text that will be refused mustn't stand in the way of another mode.
    const edits = Object.entries(shared.unsent).filter(
      ([own, text]) => own === mode || text.length <= longestText,
    );
    const needsText = this.editor.area.readOnly && mode !== "File";
    const wanted = this.viewer.wanted;
    const answer = await this.ask("view", {
      edits: Object.fromEntries(edits),
      needsText,
      ...wanted,
    });
    for (const [own, text] of edits) if (shared.unsent[own] === text) delete shared.unsent[own];
    if (needsText && answer.mode === this.settings.mode) this.adopt(answer.text, answer.mode);
    // The page offers exports only while there is something to export.
    if (Boolean(answer.problem) !== this.settings.hasProblem) this.trigger("rerun", true);
    if (answer.problem) return this.report(answer.problem, true);
    this.revision = answer.revision;
    this.viewer.node.hidden = false;
    this.problem.replaceChildren();
    const isEdit = answer.setUp === this.setUp;
    this.viewer.show(answer.head, answer.found, { order: wanted.order, isEdit });
    this.setUp = answer.setUp;
    if (answer.special) {
      const offer = button(
        "plain",
        () => this.trigger("parse_special", true),
        "Read it as a special token",
      );
      const text = [
        "The text spells ",
        el("code", "", answer.special),
        ", which is read as ordinary text. ",
      ];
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
        this.report(
          navigator.clipboard ? error.message : "Copying needs HTTPS or localhost.",
          false,
        );
      }
    };
    const node = button("plain", onClick, name);
    return node;
  }
}
