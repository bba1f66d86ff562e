import tokenizers
from playwright.sync_api import expect

from tests.app.steps import cell, commit, downloaded, expect_tokens, go_to


def test_train(visit):
    page = visit("train")
    expect(page.locator(".lesson")).to_contain_text("low")
    commit(page, "Vocabulary size", "5000")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_text("use a vocabulary size of")).to_be_visible()
    commit(page, "Vocabulary size", "300")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(cell(page, "my-bpe-1.json")).to_be_attached()
    page.get_by_role("slider").press("Home")
    expect(page.locator(".lesson")).to_contain_text("16 tokens")
    trained = tokenizers.Tokenizer.from_str(downloaded(page, "Download").decode())
    go_to(page, "Inspect")
    page.get_by_test_id("editor").fill("lowest")
    expect_tokens(page, trained, "lowest")
