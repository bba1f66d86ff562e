"""What a visitor does, and what they should then see."""

import json
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect

from tests.support import load

expect.set_options(timeout=30_000)
# A browser reads a file whenever its page asks, so these stay until the tests end.
_UPLOADS = tempfile.TemporaryDirectory()


def drawn_ids(page):
    return page.get_by_test_id("token").evaluate_all("all => all.map(one => +one.dataset.id)")


def eventually(check, seconds=30):
    """Call `check` until none of its assertions fails."""
    start = time.monotonic()
    while True:
        try:
            return check()
        except AssertionError:
            if (waited := time.monotonic() - start) > seconds:
                raise
            time.sleep(min(0.02 + waited / 5, 0.25))


def expect_ids(page, ids, seconds=30):
    """The total is theirs, and the drawn tokens are the IDs at their places, of which some are."""

    def check():
        assert page.get_by_test_id("token-count").all_inner_texts() == [f"{len(ids):,}"]
        drawn = page.get_by_test_id("token").evaluate_all(
            "all => all.filter(one => one.checkVisibility())"
            ".map(one => [one.token.position, +one.dataset.id])"
        )
        assert len(drawn) >= min(len(ids), 20)
        assert drawn == [[at, *ids[at : at + 1]] for at, _ in drawn]

    eventually(check, seconds)


def expect_tokens(page, name, text, **switches):
    expect_ids(page, load(name).encode(text, **switches).tolist())


def settle(page):
    """Wait until the page has nothing left to do, and check that its script didn't fail."""
    page.evaluate("untilIdle(90_000)")
    expect(page.get_by_test_id("stException")).to_have_count(0)


def go_to(page, title):
    page.get_by_role("link", name=title).click()
    settle(page)


def choose(page, label, typed):
    box = page.get_by_role("combobox", name=label).first
    box.click()
    box.fill(typed)
    page.get_by_role("option", name=typed).first.click()
    settle(page)


def commit(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.get_by_label(label, exact=True).blur()
    settle(page)


def upload(place, *files):
    """By path, since Playwright sends a buffer as base64, which the page decodes slowly."""
    paths = [Path(tempfile.mkdtemp(dir=_UPLOADS.name), name) for name, _ in files]
    for path, (_, data) in zip(paths, files, strict=True):
        path.write_bytes(data)
    place.locator("input[type=file]").set_input_files(paths)


def upload_tokenizer(page, name, data, picker=0):
    page.get_by_test_id("stPopover").get_by_role("button", name="Upload").nth(picker).click()
    upload(page.get_by_test_id("stPopoverBody"), (name, data))


def downloaded(page, label):
    with page.expect_download() as pending:
        page.get_by_role("button", name=label, exact=True).click()
    return pending.value.path().read_bytes()


def cell(page, text):
    """In one of Streamlit's tables or a report's."""
    in_grid = page.get_by_role("gridcell", name=text, exact=True, include_hidden=True)
    return in_grid.or_(page.get_by_role("cell", name=text, exact=True)).first


def editor(page):
    expect(page.get_by_test_id("editor").first).to_be_editable()
    return page.get_by_test_id("editor").first


def mode(page, name):
    page.get_by_role("radio", name=name, exact=True).click()
    settle(page)


def enter_name(page, typed, label="Tokenizer"):
    box = page.get_by_role("combobox", name=label).first
    box.click()
    box.press("ControlOrMeta+a")
    box.press_sequentially(typed)
    box.press("Enter")
    settle(page)


def paste(page, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+v")


def copied(page, label):
    page.get_by_role("button", name=label).click()
    expect(page.get_by_role("button", name=label)).to_have_count(0)
    return page.evaluate("navigator.clipboard.readText()")


def add_tokenizer(page, name, data, picker=0):
    """Upload a tokenizer, and close the uploader."""
    upload_tokenizer(page, name, data, picker)
    settle(page)
    close_menu(page)


def open_menu(page, name):
    page.get_by_test_id("stPopover").get_by_role("button", name=name).first.click()
    return page.get_by_test_id("stPopoverBody")


def close_menu(page):
    def press():
        page.keyboard.press("Escape")  # The first may only close a list in it.
        expect(page.get_by_test_id("stPopoverBody")).to_have_count(0, timeout=300)

    eventually(press)


def exported(page, form="JSON", menu="Export"):
    open_menu(page, menu)
    data = downloaded(page, form)
    close_menu(page)
    return json.loads(data) if form == "JSON" else data


def press(page, label):
    page.get_by_role("button", name=label, exact=True).first.click()
    settle(page)


def picked(page):
    """The labels of the tokenizers in a picker of several."""
    return page.locator('[class*="st-key-tokenizers-"] [data-tag]')


def file_card(page, name):
    """A file's own part of the list."""
    files = page.get_by_test_id("stExpander").first
    if files.locator("details").get_attribute("open") is None:
        files.locator("summary").click()
        settle(page)
    return (
        files.get_by_test_id("stVerticalBlock").filter(has_text=name).filter(has_text="Remove").last
    )


def choose_in(place, label, option):
    page = getattr(place, "page", place)
    place.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()
    page.keyboard.press("Escape")
    settle(page)
