import json

from playwright.sync_api import expect

import tokviz
from tests.app.steps import choose, commit, downloaded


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
