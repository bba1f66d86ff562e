import json

import pytest
import tokenizers
from playwright.sync_api import expect

import tokviz
from tests.app.steps import choose, commit, downloaded, expect_tokens, go_to, settle, upload
from tests.support import load, shared


def cell(page, text):
    return page.get_by_role("gridcell", name=text, exact=True, include_hidden=True).first


def test_compare(visit):
    page = visit("compare?m=gemini-1.5&m=gpt2&m=t5&m=lama-3")
    page.get_by_test_id("editor").fill("Tokenization costs 1234567 euros in München")
    expect(page.get_by_test_id("token-count")).to_have_text(["14", "11", "11"])
    expect(page.get_by_text("Did you mean 'llama-3'?")).to_be_visible()
    page.get_by_test_id("token").first.hover()
    expect(page.locator(".linked .text")).to_have_text(["Token", "Token", "·To", "ken"])
    page.get_by_role("button", name="Previous").click()
    expect(page.locator(".current")).to_contain_text("München")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".current")).to_contain_text("Token")


def test_vocabulary(visit):
    page = visit("vocabulary?m=gpt2")
    expect(page.locator(".lists .row").first).to_contain_text("·t")
    page.get_by_placeholder("Search all entries").press_sequentially("GoldMagi")
    expect(page.get_by_text("2 entries", exact=True)).to_be_visible()
    expect(cell(page, "·SolidGoldMagikarp")).to_be_attached()
    page.get_by_role("radio", name="Regex").click()
    page.get_by_placeholder("Search all entries").fill("(")
    expect(page.get_by_text("RE2")).to_be_visible()
    page.get_by_role("radio", name="Facts").click()
    expect(page.get_by_test_id("stVegaLiteChart")).to_have_count(3)
    page.get_by_role("radio", name="Overlap").click()
    expect(page.get_by_test_id("stMetric").first).to_contain_text(
        f"{len(tokviz.overlap('gpt2', 'llama-3').shared):,}"
    )


def test_batch_and_chat(visit):
    page = visit("model_input?m=bert")
    commit(page, "Texts, one a line", "I love AI\nHello")
    expect(page.get_by_test_id("stMetricValue")).to_have_text(["2 × 5", "20%", "0"])
    assert json.loads(downloaded(page, "Export JSON"))["input_ids"][1] == [101, 7592, 102, 0, 0]
    choose(page, "Tokenizer", "GPT-2")
    expect(page.get_by_text("gpt2 has no pad token")).to_be_visible()
    choose(page, "Pad token", "<|endoftext|>")
    expect(page.locator(".grid .padding").first).to_contain_text("50256")

    page.get_by_role("radio", name="Chat").click()
    expect(page.get_by_text("No chat format is published with gpt2")).to_be_visible()
    choose(page, "Tokenizer", "Llama 3")
    commit(page, "Message 2", "Hi")
    page.get_by_role("button", name="✕").first.click()
    count = tokviz.chat([{"role": "user", "content": "Hi"}], "llama-3").count
    expect(page.get_by_test_id("token-count")).to_have_text(str(count))
    expect(page.locator(".token:not(.tagged) .text")).to_have_text(["Hi"])
    page.get_by_role("button", name="Read JSON").click()
    commit(page, "Paste OpenAI-style messages", '[{"role": "user", "content": "From JSON"}]')
    expect(page.get_by_label("Message 1", exact=True)).to_have_value("From JSON")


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


def test_glitch_candidates_are_flagged_in_inspect(visit):
    tokviz.embeddings(load("gpt2"))
    page = visit("embeddings?m=gpt2")
    expect(cell(page, "InstoreAndOnline")).to_be_attached()
    page.get_by_role("radio", name="Neighbours").click()
    expect(cell(page, "·dogs")).to_be_attached()
    go_to(page, "Inspect")
    page.get_by_test_id("editor").fill("InstoreAndOnline dog")
    expect(page.locator(".tagged .text")).to_have_text(["InstoreAndOnline"])


def test_the_model_panels(visit):
    pytest.importorskip("sentence_transformers", reason="needs the models extra")
    tokviz.LanguageModel(load("gpt2"))
    page = visit("embeddings?m=gpt2")
    page.get_by_role("radio", name="Next token").click()
    settle(page)
    page.get_by_role("button", name="Load the model").click()
    expect(page.get_by_test_id("token").nth(1)).to_contain_text("p ", timeout=120_000)
    page.get_by_role("button", name="Continue the text").click()
    expect(page.locator(".tagged")).to_have_count(16)
    page.get_by_role("radio", name="In context").click()
    expect(page.get_by_text("7 × 768")).to_be_visible()
