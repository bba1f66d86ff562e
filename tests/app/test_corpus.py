import json

from playwright.sync_api import expect

from tests.app.steps import cell, choose, editor, go_to, settle, upload
from tests.support import load, shared


def add(page, *files):
    settle(page)
    upload(page.get_by_test_id("stMain"), *files)
    expect(page.get_by_text(files[0][0]).first).to_be_visible()
    settle(page)


def test_a_corpus_gives_inspect_measured_scores_until_it_is_forgotten(visit):
    page = visit("corpus?m=gpt2&m=t5")
    add(page, ("a.csv", b"title;body\nx;the the the dog\n"))
    expect(page.get_by_text("'title', 'body'")).to_be_visible()
    expect(cell(page, "the the the dog")).to_be_attached()
    choose(page, "Column with the text", "body")
    page.keyboard.press("Escape")
    page.get_by_text("More measures").click()
    page.get_by_role("button", name="Inspect with this corpus's scores").click()
    editor(page).fill(" the dog cat")
    expect(page.locator(".token .meta span")).to_have_text(["100%", "0%", "unseen"])
    expect(page.locator(".legend")).to_contain_text("measured log-probability")
    go_to(page, "Corpus")
    page.get_by_role("button", name="Forget").click()
    expect(page.get_by_text("An example:")).to_be_visible()
    go_to(page, "Inspect")
    expect(page.locator(".legend")).to_contain_text("merge order")


def test_files_add_up_across_pages_and_a_lossy_count_never_wins(visit):
    page = visit("corpus?m=t5&m=gpt2")
    add(page, ("a.txt", "ภาษาไทยไม่มีช่องว่าง".encode()))
    expect(page.get_by_text("t5 is lossy here")).to_be_visible()
    expect(page.get_by_test_id("answer")).not_to_contain_text("t5")
    go_to(page, "Inspect")
    go_to(page, "Corpus")
    add(page, ("b.jsonl", b'{"text": "One"}\n{"text": "Two"}'))
    expect(page.get_by_test_id("answer")).to_contain_text("in 3 document")
    page.reload()
    expect(page.get_by_test_id("answer")).to_contain_text("in 3 document")


def test_a_datasets_longest_row_opens_in_model_input(visit):
    rows = [{"prompt": "Hi", "completion": said} for said in ("Yes", "A much longer reply")]
    page = visit("corpus?m=llama-3&m=gpt2")
    add(page, ("a.jsonl", "\n".join(map(json.dumps, rows)).encode()))
    expect(page.get_by_test_id("answer").last).to_contain_text("Under llama-3, a limit of 64")
    page.get_by_role("button", name="Open in Model input").click()
    expect(page.get_by_test_id("token").filter(has_text="longer")).to_have_count(1)
    page.get_by_role("button", name="Back to your text").click()
    expect(page.get_by_role("combobox", name="Tokenizer")).to_have_value("The request's model")
    expect(page.get_by_text("learned from")).to_have_count(0)


def test_a_click_on_a_language_opens_it_in_compare(visit):
    page = visit("corpus?m=gpt2&m=t5")
    page.get_by_role("radio", name="Languages").click()
    expect(page.get_by_text("FLORES-200")).to_be_visible()
    add(page, *((path.name, path.read_bytes()) for path in shared("texts/udhr").iterdir()))
    cells = page.locator(".mark-rect.role-mark path")
    expect(cells).to_have_count(41 * 2)
    settle(page)
    page.locator('.mark-text.role-mark text:text-is("1.00×")').first.click()
    english = shared("texts/udhr/eng.txt").read_text("utf-8")
    expect(page.get_by_test_id("token-count").first).to_have_text(
        f"{load('gpt2').count(english):,}"
    )
