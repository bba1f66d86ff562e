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


def upload_tokenizer(page, name, data):
    page.get_by_test_id("stPopover").get_by_role("button", name="Upload").first.click()
    upload(page.get_by_test_id("stPopoverBody"), (name, data))


def downloaded(page, label):
    with page.expect_download() as pending:
        page.get_by_role("button", name=label, exact=True).click()
    return pending.value.path().read_bytes()


def cell(page, text):
    return page.get_by_role("gridcell", name=text, exact=True, include_hidden=True).first
