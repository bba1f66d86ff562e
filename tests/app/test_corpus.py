from playwright.sync_api import expect

from tests.app.steps import commit, settle, upload
from tests.support import load, shared


def test_a_corpus_gives_inspect_measured_scores(visit):
    page = visit("corpus?m=gpt2&m=t5")
    settle(page)
    upload(page.get_by_test_id("stMain"), ("a.csv", b"title;body\nx;the the the dog\n"))
    expect(page.get_by_text("'title', 'body'")).to_be_visible()
    page.get_by_role("button", name="Reading").click()
    commit(page, "Column with the text", "body")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Inspect with this corpus's scores").click()
    page.get_by_test_id("editor").fill(" the dog cat")
    expect(page.locator(".token .meta span")).to_have_text(["100%", "0%", "unseen"])
    expect(page.locator(".legend")).to_contain_text("measured log-probability")


def test_a_click_on_a_language_opens_it_in_compare(visit):
    page = visit("languages?m=gpt2&m=t5")
    settle(page)
    upload(
        page.get_by_test_id("stMain"),
        *((path.name, path.read_bytes()) for path in shared("texts/udhr").iterdir()),
    )
    cells = page.locator(".mark-rect.role-mark path")
    expect(cells).to_have_count(41 * 2)
    settle(page)
    page.locator('.mark-text.role-mark text:text-is("1.00×")').first.click()
    english = shared("texts/udhr/eng.txt").read_text("utf-8")
    expect(page.get_by_test_id("token-count").first).to_have_text(
        f"{load('gpt2').count(english):,}"
    )
