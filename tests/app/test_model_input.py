import json

from playwright.sync_api import expect

import tokviz
from tests.app.steps import (
    choose,
    close_menu,
    commit,
    downloaded,
    editor,
    exported,
    go_to,
    mode,
    open_menu,
    press,
    settle,
    upload,
)
from tokviz.analysis.logs.example import example_log
from tokviz.app.state.samples import example_requests

SHORT = {"messages": [{"role": "user", "content": "Hi"}]}
EXAMPLE = json.loads(example_requests()["Request"])
TURNS = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello there"}]


def expect_count(page, count):
    expect(page.get_by_test_id("token-count")).to_have_text(f"{count:,}")


def test_a_request_leads_with_its_parts_and_follows_each_edit(visit):
    page, chat = visit("model_input"), tokviz.chat(EXAMPLE)
    expect_count(page, chat.count)
    expect(page.locator(".part .count")).to_have_text([str(part.tokens) for part in chat.parts])
    expect(page.get_by_test_id("token-bar")).to_have_count(0)
    page.get_by_role("button", name="Largest first").click()
    expect(page.locator(".part .count").first).to_have_text(str(max(p.tokens for p in chat.parts)))
    page.locator(".part", has_text="Result").click()
    expect(page.locator(".marked", has_text="depot")).to_be_in_viewport()

    body = {"model": "mistral-v3", "messages": TURNS[:1]}
    editor(page).fill(json.dumps(body))
    expect_count(page, 4)
    page.keyboard.press("Backspace")
    expect(page.get_by_text("not valid JSON")).to_be_visible()
    expect(page.get_by_test_id("token-count")).to_be_hidden()
    editor(page).fill(json.dumps(TURNS))
    choose(page, "Tokenizer", "Llama 3")
    page.get_by_text("As a training example").click()
    learned = page.locator(".token:not(.tagged) .text")
    expect(learned).to_have_text(["Hello", "·there", "<|eot_id|>"])
    page.reload()
    expect(learned).to_have_count(3)
    page.get_by_role("button", name="Export").click()
    labels = tokviz.chat(TURNS, "llama-3", training=True).labels.tolist()
    assert json.loads(downloaded(page, "JSON"))["labels"] == labels


def test_a_total_says_at_least_with_a_hosted_tool(visit):
    page, body = visit("model_input"), {"model": "gpt-5", "input": "Hi"}
    editor(page).fill(json.dumps(body | {"tools": [{"type": "web_search"}]}))
    expect(page.locator(".total").first).to_contain_text(f"at least {tokviz.chat(body).count} ")
    expect(page.get_by_text("within 5% or 5 tokens")).to_be_visible()
    mode(page, "Models")
    expect(page.locator(".model", has_text="Tekken")).to_contain_text("at least")
    box = page.get_by_role("combobox", name="Tokenizers")
    box.press_sequentially("mistral-large-latest")
    box.press("Enter")
    expect(page.locator(".model", has_text="mistral-large-latest (estimate)")).to_be_visible()
    expect(page.get_by_text("so this estimate uses tekken")).to_be_visible()


def test_models_side_by_side_and_two_requests(visit):
    page = visit("model_input")
    mode(page, "Models")
    expect(page.locator(".model", has_text="Tekken")).to_contain_text(
        str(tokviz.chat(EXAMPLE, "tekken").count)
    )
    mode(page, "Two requests")
    prefix = tokviz.shared_prefix(EXAMPLE, json.loads(example_requests()["Second request"]))
    expect_count(page, prefix.shared_tokens)
    expect(page.locator(".finding")).to_contain_text("the time in the system text")
    page.get_by_test_id("editor").last.fill(json.dumps(EXAMPLE))
    expect_count(page, prefix.chats[0].count)


def test_a_batch_and_an_export_straight_after_typing(visit):
    page = visit("model_input?m=bert")
    mode(page, "Batch")
    for word in ("one", "two", "three", "four", "five", "six"):
        page.get_by_label("Texts, one a line", exact=True).fill(f"I love AI\n{word}")
        saved = json.loads(downloaded(page, "Export JSON"))
        assert saved["input_ids"] == tokviz.batch(["I love AI", word], "bert").input_ids
    expect(page.get_by_test_id("stMetricValue")).to_have_text(["2 × 5", "20%", "0"])
    commit(page, "Texts, one a line", "a [MASK] b\nc")
    page.get_by_role("button", name="Read it as a special token").click()
    expect(page.locator(".grid .special", has_text="[MASK]")).to_contain_text("103")
    settle(page)
    choose(page, "Tokenizer", "GPT-2")
    expect(page.get_by_text("use the Pad token box")).to_be_visible()
    choose(page, "Pad token", "<|endoftext|>")
    expect(page.locator(".grid .padding").first).to_contain_text("50256")


def test_an_estimate_offers_no_tokens(visit):
    page = visit("model_input")
    editor(page).fill(json.dumps({"model": "gemini-1.5-pro", "messages": TURNS}))
    expect(page.get_by_text("counts but no tokens to show")).to_be_visible()
    expect(page.get_by_role("button", name="Flow")).to_be_hidden()
    page.get_by_role("button", name="Copy IDs").click()
    expect(page.get_by_text("There are no IDs to copy")).to_be_visible()


def test_a_batch_follows_typing_and_outlives_a_reload(visit):
    page = visit("model_input?m=bert")
    mode(page, "Batch")
    box = page.get_by_label("Texts, one a line", exact=True)
    box.fill("")
    box.press_sequentially("one two\nthree four five", delay=120)
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("2 × 5")
    settle(page)
    page.reload()
    expect(box).to_have_value("one two\nthree four five")


def test_a_phone_shows_every_models_numbers(visit):
    page = visit("model_input", width=390)
    mode(page, "Models")
    expect(page.locator(".by-model td").last).to_be_visible()
    edges = "all => all.map(one => one.getBoundingClientRect().right)"
    assert max(page.locator(".by-model td, .model b").evaluate_all(edges)) <= 390


def test_a_log_is_priced_exported_and_opens_a_miss_without_its_keys(visit):
    page = visit("model_input")
    mode(page, "Log")
    expect(page.get_by_text("An example: a small agent's requests")).to_be_visible()
    headers = {"Authorization": "sk-secret"}
    records = [{"request": {"headers": headers, "body": body}} for body in example_log()[6:]]
    file = "day.jsonl", "\n".join([*map(json.dumps, records), "nonsense"]).encode()
    upload(page.get_by_test_id("stMain"), file)
    log = tokviz.request_log(tokviz.Corpus(dict([file])), price=7)
    expect(page.get_by_text(f"{log.tokens:,} tokens of input. Left out: 1 bad")).to_be_visible()
    open_menu(page, "Prices")
    commit(page, "Price 1", "7")
    close_menu(page)
    page.reload()
    settle(page)
    assert exported(page) == log.to_dict()
    assert "sk-secret" not in page.content()

    press(page, "Open its two requests")
    expect(page.get_by_text(f"They diverge {log.misses[0].example}")).to_be_visible()
    assert all(
        "sk-secret" not in area.input_value() for area in page.get_by_test_id("editor").all()
    )
    for index in (1, 0):
        page.get_by_role("button", name="Back to your text").nth(index).dblclick()
    expect(editor(page)).to_have_value(example_requests()["Request"])

    mode(page, "Log")
    curl = f"curl https://example.com -H 'Authorization: sk-secret' -d '{json.dumps(SHORT)}'"
    upload(page.get_by_test_id("stMain"), ("one.sh", curl.encode()))
    expect(page.get_by_text(f"{log.requests + 1} requests took")).to_be_visible()
    page.get_by_text("Files, and how each is read").click()
    settle(page)
    assert "sk-secret" not in page.content()

    go_to(page, "Corpus")
    upload(page.get_by_test_id("stMain"), (file[0], file[1].removesuffix(b"nonsense")))
    expect(page.get_by_text("This is a log of requests")).to_be_visible()
    page.get_by_text("Files, and how each is read").click()
    expect(page.get_by_text("A log of requests to a model")).to_be_visible()
    assert "sk-secret" not in page.content()


def test_a_phone_shows_every_column_of_a_log(visit):
    page = visit("model_input", width=390)
    mode(page, "Log")
    expect(page.locator(".tv-report table")).to_have_count(3)
    edges = "all => all.map(one => one.getBoundingClientRect().right)"
    assert max(page.locator(".tv-report td").evaluate_all(edges)) <= 390
