// Join the editors to a viewer, through the app's own routes.
import { button, copyButton, el, notice, withAttributes } from "../../view/assets/dom.js";
import { Viewer } from "../../view/assets/viewer.js";
import { Caret } from "./caret.js";
import { ask, askForView } from "./connection.js";
import { Field } from "./field.js";
import { tab } from "./tab.js";
import { linkedPreferences } from "./visit.js";

const RETRY_MILLISECONDS = 1000;
// After a slower answer than this, the next is unlikely to make the same frame as its key.
const QUICK_MILLISECONDS = 25;
const LOST_TEXT =
  "Your text was too long for this tab to keep, and the server no longer has it. This is an example.";

export class LiveView {
  /** @type {Shape.LiveSettings} */
  settings;
  /** @type {Field[]} */
  fields = [];
  /** @type {Caret | null} */
  caret = null;
  revision = 0;
  // Requests that are waiting or under way.
  pending = 0;
  lastWait = Infinity;
  problem = withAttributes(el("div"), { role: "alert" });

  constructor(root) {
    this.root = root;
  }

  /** @param {Shape.LiveSettings} settings */
  configure(settings, act) {
    const before = this.settings?.editors.map((editor) => editor.draft).join();
    this.settings = settings;
    this.act = act;
    tab.reopen = () => {
      this.build();
      this.refresh();
    };
    if (before !== settings.editors.map((editor) => editor.draft).join()) this.build();
    this.refresh();
  }

  // Each mode has an editor of its own, so that nothing typed in one can reach another.
  build() {
    const { editors, subject } = this.settings;
    const source = {
      blocks: (indices, order) => this.ask("blocks", { indices, order }).catch(() => null),
      explain: (start) =>
        this.ask("explain", { start }).catch(({ message }) => [
          { title: "No explanation", text: message, steps: [] },
        ]),
    };
    this.revision = 0;
    this.viewer = new Viewer(source, tab.preferences);
    this.viewer.node.hidden = true;
    this.fields = editors.map(
      (settings) =>
        new Field(
          settings,
          (isTyping) => this.edited(isTyping),
          () => this.act("take_back", settings.draft),
        ),
    );
    this.caret = null;
    if (editors[0]?.draft === "Text") {
      const locate = (start, end) => this.ask("locate", { start, end }).catch(() => null);
      const isSettled = () => !this.pending && !this.viewer.node.hidden;
      this.caret = new Caret(this.fields[0].editor, this.viewer, locate, isSettled);
      source.selectText = (token) => this.caret.selectText(token);
    }
    const link = async () =>
      new URL(`${await this.askSettled("link")}&${linkedPreferences()}`, location.href).href;
    const report = (message) => this.problem.replaceChildren(notice(message));
    const copies = [
      ["tokens", "request"].includes(subject) &&
        copyButton("Copy IDs", () => this.askSettled("ids"), report),
      ["tokens", "lanes"].includes(subject) && copyButton("Copy link", link, report),
    ];
    const rows = this.fields.map((field) => field.row);
    const actions = el("div", "actions", ...rows, el("div", "copies", this.caret?.node, ...copies));
    const areas = el(
      "div",
      `fields for-${subject}`,
      ...this.fields.map(({ editor }) => editor.node),
    );
    this.problem.replaceChildren();
    this.root.replaceChildren(areas, actions, this.problem, this.viewer.node);
  }

  edited(isTyping) {
    if (this.caret && !isTyping) this.caret.isFollowed = false;
    this.lostText = false;
    const isQuick = !this.pending && this.lastWait < QUICK_MILLISECONDS;
    this.refresh();
    return isQuick ? tab.turn : null;
  }

  ask(action, message = {}) {
    return ask(action, { ...message, revision: this.revision });
  }

  async askSettled(action) {
    await tab.turn;
    if (this.viewer.node.hidden) throw new Error(this.lastProblem);
    return this.ask(action);
  }

  refresh() {
    if (this.isQueued) return;
    this.isQueued = true;
    this.pending++;
    tab.turn = tab.turn.then(async () => {
      this.isQueued = false;
      const { node } = this.viewer;
      const slow = setTimeout(() => node.classList.add("busy"), 400);
      const start = performance.now();
      await this.send().catch((error) => this.fail(error));
      this.lastWait = performance.now() - start;
      clearTimeout(slow);
      node.classList.remove("busy");
      this.pending--;
      this.caret?.moved();
    });
  }

  fail({ message, disconnected }) {
    this.report(message);
    if (disconnected) this.retry(true);
  }

  // Running the page again starts a new session, if the old one is gone.
  retry(needsSession) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      if (!this.root.isConnected) return;
      if (needsSession) this.act("rerun");
      this.refresh();
    }, RETRY_MILLISECONDS);
  }

  async send() {
    const { fields, viewer, settings } = this;
    const known = fields.filter(({ draft }) => draft.text !== null);
    const changes = Object.fromEntries(
      known.map(({ name, draft }) => [name, draft.takeChange(settings.longestText)]),
    );
    const { wanted } = viewer;
    const { revision } = this;
    this.revision = 0;
    const answer = await askForView({
      subject: settings.subject,
      drafts: fields.map(({ name }) => name),
      changes,
      needs: fields.filter((field) => !known.includes(field)).map(({ name }) => name),
      revision,
      ...wanted,
    });
    if (viewer !== this.viewer) return;
    if (answer.isStale) {
      const sentEdits = Object.values(changes).some((change) => change.version);
      return sentEdits ? this.refresh() : this.retry(false);
    }
    for (const { name, draft } of known) draft.confirm(answer.versions[name]);
    for (const given of answer.texts) {
      const field = fields.find(({ name }) => name === given.draft);
      this.lostText ||= field.draft.lost && given.source === "example";
      field.receive(given);
    }
    if (answer.problem) return this.report(answer.problem, answer.fields);
    return answer.head ? this.draw(answer, wanted.order) : this.refresh();
  }

  /** @param {Shape.ViewAnswer} answer */
  draw({ revision, head, found, isEdit, special }, order) {
    const { viewer } = this;
    this.revision = revision;
    viewer.node.hidden = false;
    this.problem.replaceChildren(...(this.lostText ? [notice(LOST_TEXT)] : []));
    viewer.show(head, found, { order, isEdit });
    if (!special) return;
    const offer = button("plain", () => this.act("parse_special"), "Read it as a special token");
    const text = [
      "The text spells ",
      el("code", "", special),
      ", which is read as ordinary text. ",
    ];
    viewer.notices.append(notice(...text, offer));
  }

  // Tokens of an earlier text must not pass for this one's.
  report(message, fields = []) {
    const choices = fields.map((field) =>
      button("plain", () => this.act("id_field", field), `Read ${field}`),
    );
    this.lastProblem = message;
    this.problem.replaceChildren(notice(message, ...choices));
    this.viewer.node.hidden = true;
    this.caret?.node.replaceChildren();
  }
}
