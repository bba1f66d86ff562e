"""What a visitor does, and what they should then see."""

from playwright.sync_api import expect

from tests.support import load

expect.set_options(timeout=30_000)


def drawn_ids(page):
    return page.get_by_test_id("token").evaluate_all("all => all.map(one => +one.dataset.id)")


def expect_tokens(page, name, text, **switches):
    ids = load(name).encode(text, **switches).tolist()
    expect(page.get_by_test_id("token-count")).to_have_text(f"{len(ids):,}")
    for token, id_ in zip(page.get_by_test_id("token").all()[:40], ids, strict=False):
        expect(token).to_have_attribute("data-id", str(id_))


def settle(page):
    """Wait for the page's script to finish, and check that it didn't fail."""
    expect(page.locator(".st-key-unseen-keeper")).to_be_attached()
    page.wait_for_timeout(300)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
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
    payloads = [
        {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        for name, data in files
    ]
    place.locator("input[type=file]").set_input_files(payloads)


def upload_tokenizer(page, name, data, picker=0):
    page.get_by_test_id("stPopover").get_by_role("button", name="Upload").nth(picker).click()
    upload(page.get_by_test_id("stPopoverBody"), (name, data))


def downloaded(page, label):
    with page.expect_download() as pending:
        page.get_by_role("button", name=label, exact=True).click()
    return pending.value.path().read_bytes()


def cell(page, text):
    return page.get_by_role("gridcell", name=text, exact=True, include_hidden=True).first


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
    """Upload a tokenizer that loads, and close the uploader."""
    upload_tokenizer(page, name, data, picker)
    page.wait_for_timeout(700)
    expect(page.get_by_test_id("stFileChip")).to_have_count(0)
    settle(page)
    page.keyboard.press("Escape")
    expect(page.get_by_test_id("stPopoverBody")).to_have_count(0)
