"""What each page should show and export, by the library and the visitor's own record."""

import json
import re
from functools import cache, partial

from playwright.sync_api import expect

import tokviz
from tests.app import steps
from tests.app.steps import editor, exported
from tests.app.walk import label_of
from tests.support import load
from tokviz.view.exports import to_json

checked, diffed = cache(tokviz.check), cache(tokviz.diff)


def as_saved(result):
    return json.loads(to_json(result))


@cache
def glitch_rows():
    return tokviz.glitches(tokviz.embeddings(load("gpt2"))).rows()


def check(visitor):
    """What is on screen is what was chosen, and the result is the library's for that."""
    page, view = visitor.page, visitor.view
    if view and (visitor.at != "Vocabulary" or visitor.tokenizer(visitor.chosen)):
        expect(page.get_by_role("radio", name=view, exact=True)).to_be_checked()
    if visitor.at in ("Compare", "Corpus", "Train"):
        expect(steps.picked(page)).to_have_text(list(map(label_of, visitor.compared)))
    else:
        name = (
            visitor.request_model or "The request's model" if view == "Request" else visitor.chosen
        )
        spellings = re.compile("|".join(f"^{re.escape(own)}$" for own in (name, label_of(name))))
        expect(page.get_by_role("combobox", name="Tokenizer").first).to_have_value(spellings)
        if view != "Request" and not visitor.tokenizer(name):
            expect(page.get_by_text("There is no result without a tokenizer")).to_be_visible()
            if view == "IDs" and visitor.texts["IDs"] is None:
                visitor.texts["IDs"] = editor(page).input_value()
            return
    if export := CHECKS[visitor.at](visitor):
        save, expected = export
        assert save() == as_saved(expected)


def shown_text(visitor):
    if visitor.view == "File":
        if visitor.file is None:
            expect(visitor.page.get_by_text("Upload a text file")).to_be_visible()
        return visitor.file
    if visitor.texts[visitor.view] is None:  # The example, under whichever tokenizer was chosen.
        visitor.texts[visitor.view] = editor(visitor.page).input_value()
    expect(editor(visitor.page)).to_have_value(visitor.texts[visitor.view])
    return visitor.texts[visitor.view]


def check_inspect(visitor):
    tokenizer, text = visitor.tokenizer(visitor.chosen), shown_text(visitor)
    if text is None:
        return None
    try:
        if visitor.view == "IDs":
            tokens = tokenizer.from_ids(list(map(int, text.split())))
        else:
            tokens = tokenizer.tokenize(text, **visitor.switches)
    except tokviz.TokvizError as error:
        expect(visitor.page.get_by_text(error.problem)).to_be_visible()
        return None
    steps.expect_ids(visitor.page, tokens.ids.tolist())
    return partial(exported, visitor.page), tokens.rows()


def check_compare(visitor):
    if (text := shown_text(visitor)) is None:
        return None
    rows = tokviz.compare(text, visitor.compared, **visitor.switches).rows()
    expect(visitor.page.get_by_test_id("token-count")).to_have_text(
        [str(r["tokens"]) for r in rows]
    )
    return partial(exported, visitor.page), rows


def check_vocabulary(visitor):
    tokenizer, page = visitor.tokenizer(visitor.chosen), visitor.page
    if visitor.view == "Facts":
        size = f"{len(tokenizer.vocabulary):,}"
        return expect(page.get_by_test_id("stMetricValue").first).to_have_text(size)
    expect(page.get_by_label("Search", exact=True)).to_have_value(visitor.query)
    expect(page.get_by_role("button", name="Clear filters")).to_have_count(
        bool(visitor.scripts) + 0
    )
    ids = tokviz.search(
        tokenizer, visitor.query, scripts=visitor.scripts, sort="score", descending=True
    )
    expect(page.locator(".entry-table h2")).to_contain_text(f"{len(ids):,} entr")
    expect(page.locator(".entry-table button.row .id")).to_have_text(list(map(str, ids[:50])))
    save = partial(exported, page, menu="Export table")
    return lambda: [row["id"] for row in save()], ids.tolist()


def check_model_input(visitor):
    page = visitor.page
    if visitor.view == "Request":
        chat = tokviz.chat(json.loads(shown_text(visitor)), visitor.request_model)
        steps.expect_ids(page, chat.tokens.ids.tolist())
        return partial(exported, page), chat.to_dict()
    box = page.get_by_label("Texts, one a line", exact=True)
    expect(box).to_have_value(texts := visitor.batch or box.input_value())
    try:
        batch = tokviz.batch(texts.split("\n"), visitor.tokenizer(visitor.chosen))
    except tokviz.TokvizError as error:
        return expect(page.get_by_text(error.problem)).to_be_visible()
    shape = f"{len(batch.input_ids)} × {len(batch.input_ids[0])}"
    expect(page.get_by_test_id("stMetricValue").first).to_have_text(shape)
    return lambda: json.loads(steps.downloaded(page, "Export JSON")), batch.to_dict()


def check_corpus(visitor):
    expect(visitor.page.get_by_text("An example:")).to_have_count(0 if visitor.corpus else 1)
    if not visitor.corpus:
        return None
    rows = tokviz.profile(
        [text for text, _ in visitor.corpus.values()], visitor.compared
    ).summaries()
    for row in rows:
        expect(steps.cell(visitor.page, str(row["tokens"]) + " ⚠" * row["lossy"])).to_be_attached()
    return partial(exported, visitor.page), rows


def check_check(visitor):
    tokenizer = visitor.tokenizer(visitor.chosen)
    found = (
        checked(tokenizer) if visitor.view == "Check one" else diffed(tokenizer, load("roberta"))
    )
    expect(visitor.page.locator(".tv-verdict")).to_have_text(found.verdict)
    return partial(exported, visitor.page), found.to_dict()


def check_train(visitor):
    page = visitor.page
    expect(page.get_by_label("Vocabulary size")).to_have_value(visitor.size)
    stories = [f"bpe, size {size}," for size in reversed(visitor.trained)]
    expect(page.get_by_text("Trained on “")).to_have_count(len(stories))
    if not stories:
        return None
    expect(page.get_by_text("Trained on “")).to_contain_text(stories)

    def save():
        with page.expect_download() as pending:
            page.get_by_role("button", name="Download", exact=True).first.click()
        return json.loads(pending.value.path().read_bytes())

    return save, json.loads(next(reversed(visitor.trained.values())).file)


def check_embeddings(visitor):
    if visitor.chosen != "gpt2":
        return None
    expect(steps.cell(visitor.page, "InstoreAndOnline")).to_be_attached()
    return partial(exported, visitor.page), glitch_rows()


# Each may return a way to export the page's result, and what that should give.
CHECKS = {
    "Inspect": check_inspect,
    "Compare": check_compare,
    "Vocabulary": check_vocabulary,
    "Model input": check_model_input,
    "Corpus": check_corpus,
    "Check": check_check,
    "Train": check_train,
    "Embeddings": check_embeddings,
}
