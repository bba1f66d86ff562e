"""A visitor who acts at random, and keeps their own record of what they chose."""

import json
from functools import cache

from playwright.sync_api import expect

import tokviz
from tests.app import steps
from tests.app.steps import close_menu, commit, editor, open_menu, press, settle
from tests.support import file_of, load
from tokviz.app.state.samples import SAMPLES, example_requests
from tokviz.sources.catalog import entries

NAMES = ["gpt2", "bert", "t5", "mistral-v3", "smollm2"]
WORDS = ["the", "Café", "naïve", "12345", "[SEP]", "</s>", "片仮名", "low", "tokenization", "🪿"]
LATIN = ["déjà vu", "a café in Zürich", "plain words", "señor"]
VIEWS = {
    "Inspect": ["Text", "IDs", "File"],
    "Compare": ["Text", "File"],
    "Vocabulary": ["Entries", "Facts"],
    "Model input": ["Request", "Batch"],
    "Corpus": [],
    "Check": ["Check one", "Diff two"],
    "Train": [],
    "Embeddings": [],
}
SWITCHES = {"add_special": "Add special tokens", "parse_special": "Parse special tokens"}


def label_of(name):
    return entries()[name].label if name in entries() else name


class Visitor:
    def __init__(self, page, site, random):
        """The page has been opened with gpt2 and t5 in its link."""
        self.page, self.site, self.random = page, site, random
        self.at, self.mode = "Inspect", "Text"
        self.views = {"Vocabulary": "Entries", "Model input": "Request", "Check": "Check one"}
        self.chosen, self.compared, self.request_model = "gpt2", ["gpt2", "t5"], None
        self.switches = dict.fromkeys(SWITCHES, False)
        self.texts = {
            "Text": SAMPLES["Prose"],
            "IDs": None,
            "Request": example_requests()["Request"],
        }
        self.query, self.scripts, self.batch, self.size = "", [], None, "320"
        # These are on the server alone. A file is its content and its encoding.
        self.own, self.file, self.corpus, self.trained = {}, None, {}, {}

    @property
    def view(self):
        if self.at in ("Inspect", "Compare"):
            return self.mode if self.mode in VIEWS[self.at] else "Text"
        return self.views.get(self.at)

    def tokenizer(self, name):
        """None for an upload that a restart lost."""
        return load(name) if name in entries() else self.own.get(name)

    def words(self):
        return " ".join(self.random.choices(WORDS, k=self.random.randint(1, 9)))

    def step(self):
        """Do one thing that this page offers, and return its name."""
        at, view = self.at, self.view
        picks_one = at not in ("Compare", "Corpus", "Train")
        is_live = at in ("Inspect", "Compare") or view == "Request"
        has_result = not picks_one or view == "Request" or self.tokenizer(self.chosen)
        weights = {
            self.change_page: 5,
            self.reload: 1.5,
            self.restart: 0.6,
            self.cut: 0.8,
            self.change_view: 3 * bool(VIEWS[at] and (has_result or at != "Vocabulary")),
            self.choose: 3 if has_result else 12,
            self.upload_tokenizer: 1.5 * (picks_one and view != "Request"),
            self.type: 5 * (is_live and view != "File"),
            self.flip_switch: 3 * (at in ("Inspect", "Compare") and view != "IDs"),
            self.upload_file: 5 * (view == "File" or at == "Corpus"),
            self.forget: 2
            * bool((view == "File" and self.file) or (at == "Corpus" and self.corpus)),
            self.search: 4 * bool(view == "Entries" and has_result),
            self.filter: 6 * bool(view == "Entries" and has_result),
            self.type_batch: 5 * bool(view == "Batch" and has_result),
            self.train: 6 * (at == "Train"),
        }
        (action,) = self.random.choices(list(weights), list(weights.values()))
        action()
        settle(self.page)
        return f"{at}: {action.__name__}"

    def change_page(self):
        self.at = self.random.choice([title for title in VIEWS if title != self.at])
        steps.go_to(self.page, self.at)

    def change_view(self):
        view = self.random.choice([other for other in VIEWS[self.at] if other != self.view])
        steps.mode(self.page, view)
        if self.at in self.views:
            self.views[self.at] = view
        else:
            self.mode = view

    def reload(self):
        self.page.reload()

    def restart(self):
        self.cut(restart=True)
        self.own, self.file, self.corpus, self.trained = {}, None, {}, {}

    def cut(self, restart=False):
        with self.site.away(self.page, restart):
            if self.view == "Text" and self.random.random() < 0.5:
                self.type()

    def choose(self):
        name = self.random.choice(NAMES)
        if self.view == "Request":
            self.request_model = self.random.choice(["llama-3", "mistral-v3"])
            steps.enter_name(self.page, self.request_model)
        elif self.at not in ("Compare", "Corpus", "Train"):
            steps.enter_name(self.page, name)
            self.chosen = name
        elif name not in self.compared:
            steps.choose(self.page, "Tokenizers", label_of(name))
            self.page.keyboard.press("Escape")
            self.compared.append(name)
        elif len(self.compared) > 1:
            steps.picked(self.page).nth(self.compared.index(name)).get_by_role("button").click()
            self.compared.remove(name)

    def upload_tokenizer(self):
        source = self.random.choice(["bert", "gpt2"])
        self.chosen, data = f"my-{source}.json", file_of(source).read_bytes()
        steps.add_tokenizer(self.page, self.chosen, data)
        self.own[self.chosen] = uploaded(self.chosen, source)

    def type(self):
        text = self.words()
        if self.view == "IDs":
            text = " ".join(str(self.random.randrange(200, 20_000)) for _ in range(5))
        if self.view == "Request":
            text = json.dumps([{"role": "user", "content": text}])
        editor(self.page).fill(text)
        self.texts[self.view] = text

    def flip_switch(self):
        name = self.random.choice(list(SWITCHES))
        menu = open_menu(self.page, "Options")
        for other, label in SWITCHES.items():
            expect(menu.get_by_role("switch", name=label)).to_be_checked(
                checked=self.switches[other]
            )
        menu.get_by_text(SWITCHES[name], exact=True).click()
        self.switches[name] = not self.switches[name]
        close_menu(self.page)

    def upload_file(self):
        text, encoding = self.random.choice(LATIN), self.random.choice(["utf-8", "cp1252"])
        name = self.random.choice(["a.txt", "b.txt"])
        if self.at != "Corpus":
            self.file, place = text, self.page
        steps.upload(self.page, (name, data := text.encode(encoding)))
        settle(self.page)
        if self.at == "Corpus":
            before, self.corpus[name] = self.corpus.get(name), (text, data)
            if before == (text, data):
                return
            if before:
                press(self.page, "Replace")
            place = steps.file_card(self.page, name)
        if data != text.encode():
            steps.choose_in(place, "Encoding", encoding)

    def forget(self):
        press(self.page, "Forget")
        if self.at == "Corpus":
            self.corpus = {}
        else:
            self.file = None

    def search(self):
        self.query = self.random.choice(["", "ing", "zebra", "th"])
        commit(self.page, "Search", self.query)

    def filter(self):
        if self.scripts and self.random.random() < 0.6:
            press(self.page, "Clear filters")
            self.scripts = []
            return
        menu = open_menu(self.page, "Filter")
        settle(self.page)
        expect(menu.locator("[data-tag]")).to_have_text(self.scripts)
        if (script := self.random.choice(["Greek", "Cyrillic"])) not in self.scripts:
            steps.choose(self.page, "Script", script)
            self.scripts.append(script)
        close_menu(self.page)

    def type_batch(self):
        self.batch = self.words()
        commit(self.page, "Texts, one a line", self.batch)

    def train(self):
        self.size = str(self.random.choice([270, 280, 290]))
        commit(self.page, "Vocabulary size", self.size)
        press(self.page, "Train")
        self.trained.pop(self.size, None)
        text = self.page.get_by_label("Text to learn from").input_value()
        self.trained[self.size] = tokviz.train(text, "bpe", int(self.size))


@cache
def uploaded(name, source):
    return tokviz.loading.load_files({name: file_of(source).read_bytes()})
