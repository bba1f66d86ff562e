// Join the editors to a viewer, through the app's own routes.
import { button, copyButton, el, notice, withAttributes } from "../../view/assets/dom.js";
import { Viewer } from "../../view/assets/viewer.js";
import { Caret } from "./caret.js";
import { ask, askForView, onceConnected, pause } from "./connection.js";
import { Field } from "./field.js";
import { Findings } from "./findings.js";
import { tab } from "./tab.js";

// After a slower answer than this, the next is unlikely to make the same frame as its key.
const QUICK_MILLISECONDS = 25;
const LOST_TEXT =
  "A text of yours was too long for this tab to keep, and the server no longer has it.";

// How the tokens are drawn, for the end of a link.
function linkedPreferences() {
  const { view, scale, order } = tab.preferences;
  const sorting =
    view === "Table" ? { sort: order.sort, descending: order.descending ? "1" : "0" } : {};
  return new URLSearchParams({ view, scale, ...sorting }).toString();
}

// The choices that came with a text go when it does.
async function takeBack(lender) {
  await onceConnected(() => ask("take_back", { lender }));
  tab.rerun();
}

export class LiveView {
  /** @type {Shape.LiveSettings} */
  settings;
  /** @type {Field[]} */
  fields = [];
  /** @type {Caret | null} */
  caret = null;
  /** @type {Findings | null} */
  findings = null;
  isTyping = false;
  revision = 0;
  // Requests that are waiting or under way.
  pending = 0;
  // The workspace that has answered the last request. Null while one is due.
  syncedWith = null;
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
    tab.settled = () => this.settled();
    tab.selected = () => this.viewer.pointer.selected?.position ?? null;
    if (before !== settings.editors.map((editor) => editor.draft).join()) this.build();
    this.refresh();
  }

  // Each mode has an editor of its own, so that nothing typed in one can reach another.
  build() {
    const { editors, subject } = this.settings;
    const source = {
      blocks: (indices, order) =>
        this.ask("blocks", { indices, order }).catch(() => this.recover()),
      explain: (position) =>
        this.askSettled("explain", { position }).catch(({ message }) => [
          { title: "No explanation", text: message, steps: [] },
        ]),
    };
    this.revision = 0;
    this.viewer = new Viewer(source, tab.preferences);
    this.viewer.node.hidden = true;
    this.fields = editors.map(
      (settings) => new Field(settings, (isTyping) => this.edited(isTyping), takeBack),
    );
    this.caret = null;
    if (editors[0]?.draft === "Text") {
      const locate = (start, end) => this.ask("locate", { start, end }).catch(() => null);
      const isSettled = () => !this.pending && !this.viewer.node.hidden;
      this.caret = new Caret(this.fields[0].editor, this.viewer, locate, isSettled);
      source.selectText = (token) => this.caret.selectText(token);
    }
    this.findings = subject === "tokens" && editors[0]?.draft !== "IDs" ? new Findings(this) : null;
    if (this.findings) this.viewer.shares.before(this.findings.node);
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
    this.isTyping = isTyping;
    if (this.caret && !isTyping) this.caret.isFollowed = false;
    for (const { draft } of this.fields) draft.lost = false;
    const isQuick = !this.pending && this.lastWait < QUICK_MILLISECONDS;
    this.refresh();
    return isQuick ? tab.turn : null;
  }

  ask(action, message = {}) {
    return ask(action, { ...message, revision: this.revision });
  }

  // Resolves once the server has the texts that are on show.
  async settled() {
    await tab.turn;
    while (this.root.isConnected && (this.pending || this.syncedWith !== tab.memory?.key)) {
      if (!this.pending) this.retry();
      await (this.pending ? tab.turn : pause());
    }
  }

  // If the server has forgotten what is on show, it is told again.
  async askSettled(action, message = {}) {
    const attempt = async () => {
      await this.settled();
      if (this.viewer.node.hidden) throw new Error(this.lastProblem);
      return this.ask(action, message);
    };
    return attempt().catch(() => {
      this.refresh();
      return attempt();
    });
  }

  recover() {
    if (!this.pending) this.retry();
    return null;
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

  fail({ message, disconnected, isBusy }) {
    this.report(message);
    if (isBusy) {
      const again = button("plain", () => this.refresh(), "Try again");
      this.problem.replaceChildren(notice(`${message} `, again));
    }
    if (disconnected) this.retry();
    else this.syncedWith = tab.memory?.key;
  }

  async retry() {
    if (this.isRetrying) return;
    this.isRetrying = true;
    await pause();
    this.isRetrying = false;
    if (this.root.isConnected) this.refresh();
  }

  async send() {
    const { fields, viewer, settings } = this;
    const known = fields.filter(({ draft }) => draft.text !== null);
    const changes = Object.fromEntries(
      known.map(({ name, draft }) => [name, draft.takeChange(settings.longestText)]),
    );
    const { wanted } = viewer;
    const { revision, isTyping } = this;
    const key = tab.memory?.key ?? "";
    this.revision = 0;
    this.syncedWith = null;
    const answer = await askForView({
      key,
      subject: settings.subject,
      drafts: fields.map(({ name }) => name),
      changes,
      revision,
      ...wanted,
    });
    if (viewer !== this.viewer) return;
    if (answer.isStale) {
      const sentEdits = Object.values(changes).some((change) => change.replacing);
      return sentEdits ? this.refresh() : this.retry();
    }
    this.syncedWith = key;
    for (const { name, draft } of known) draft.confirm(answer.versions[name]);
    for (const given of answer.texts)
      fields.find(({ name }) => name === given.draft).receive(given);
    if (answer.problem) return this.report(answer.problem, answer.fields);
    this.findings?.follow(changes.Text, isTyping && answer.isEdit);
    return answer.head ? this.draw(answer, wanted.order) : this.refresh();
  }

  /** @param {Shape.ViewAnswer} answer */
  draw({ revision, head, found, isEdit, special, fields }, order) {
    const { viewer } = this;
    this.revision = revision;
    viewer.node.hidden = false;
    const hasLost = this.fields.some(({ draft }) => draft.lost);
    this.problem.replaceChildren(...(hasLost ? [notice(LOST_TEXT)] : []));
    viewer.show(head, found, { order, isEdit });
    if (fields?.length)
      viewer.notices.append(notice("The text has other lists too. ", ...this.offersToRead(fields)));
    if (!special) return;
    const offer = button("plain", () => this.act("parse_special"), "Read it as a special token");
    const text = [
      "The text spells ",
      el("code", "", special),
      ", which is read as ordinary text. ",
    ];
    viewer.notices.append(notice(...text, offer));
  }

  offersToRead(fields) {
    return fields.map((field) =>
      button("plain", () => this.act("id_field", field), `Read ${field}`),
    );
  }

  // Tokens of an earlier text must not pass for this one's.
  report(message, fields = []) {
    const choices = this.offersToRead(fields);
    // The same again would be read out again.
    if (choices.length || message !== this.problem.textContent)
      this.problem.replaceChildren(notice(message, ...choices));
    this.lastProblem = message;
    this.viewer.node.hidden = true;
    this.caret?.node.replaceChildren();
  }
}
