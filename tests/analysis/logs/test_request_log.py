"""A log adds up to what `chat` and `shared_prefix` find, request by request."""

import json

import genai_prices
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tokviz
from tests.analysis.prompts.support import TOOLS, assistant, call, conversations, result, user
from tests.readers.test_requests import BODIES
from tests.support import load, shared
from tokviz.analysis.logs.example import example_log
from tokviz.readers.requests import memory
from tokviz.view.reports.of_logs import log_report

ADVICE = "Answer in plain words, and never guess a number that you could look up. " * 5


def agent(turns, opening="", model="gpt-4o", tools=TOOLS, asked="Rain?"):
    messages = [{"role": "system", "content": opening + ADVICE}, user(asked)]
    for turn in range(turns):
        id_ = f"abcdefgh{turn}"
        messages += [assistant("", tool_calls=[call("get_weather", id_, days=turn)])]
        messages += [result(f"Day {turn} will be wet, with a wind from the west. " * 3, id_)]
    return {"model": model, "messages": messages, "tools": tools}


def headline(log):
    return log_report(log)[0].text


@pytest.mark.parametrize("name", ["gpt-4o", "gemini-2.5-flash", "llama-3", "qwen-3"])
@settings(max_examples=6)
@given(bodies=st.lists(conversations(), min_size=1, max_size=3), data=st.data())
def test_a_log_is_the_sum_of_its_requests(name, bodies, data):
    growing = [
        body | {"model": name, "messages": body["messages"][:length]}
        for body in bodies
        for length, message in enumerate(body["messages"], 1)
        if message["role"] == "user"
    ]
    requests = data.draw(st.permutations([*growing, growing[0]]))
    log, chats = tokviz.request_log(requests), list(map(tokviz.chat, requests))
    assert log.tokens == sum(chat.count for chat in chats) == sum(p.tokens for p in log.parts)
    for kind in ("system", "tool", "result", "user"):
        expected = sum(p.tokens for chat in chats for p in chat.parts if p.kind == kind)
        assert sum(p.tokens for p in log.parts if p.kind == kind) == expected
    assert log.reusable_tokens == sum(
        max(tokviz.shared_prefix(earlier, request).shared_tokens for earlier in requests[:index])
        for index, request in enumerate(requests[1:], 1)
    )


@pytest.mark.parametrize("most_bytes", [1, 10**6])
def test_every_api_is_read_alike_when_it_is_remembered(most_bytes, monkeypatch):
    monkeypatch.setattr(memory, "_MOST_BYTES", most_bytes)
    image = user([{"type": "image_url", "image_url": {"url": "a.png"}, "mood": "glad"}])
    bodies = [*BODIES, {"messages": [image, user("Hi") | {"mood": "sad"}]}] * 3
    log = tokviz.request_log(bodies, "gpt-4o")
    assert log.tokens == sum(tokviz.chat(body, "gpt-4o").count for body in bodies)
    assert log.requests_with_unseen_cost == 3 and "at least" in headline(log)
    assert any("item 5 and 2 more: Not counted: an image" in note for note in log.notes)


def test_real_bills_add_up():
    records = list(map(json.loads, shared("bills.jsonl").read_text("utf-8").splitlines()))
    log = tokviz.request_log(shared("bills.jsonl"), "gpt-4o")
    assert log.requests == len(records) and log.bad_records == 0
    assert log.tokens == sum(tokviz.chat(record, "gpt-4o").count for record in records)


def test_where_the_tokens_went():
    log = tokviz.request_log([agent(turns) for turns in range(4)])
    labels = {part.label: part for part in log.parts}
    assert labels["Results of get_weather"].kind == "result" and "Tool book_table" in labels
    assert log.unused_tools == ["book_table"] and log.misses == []
    assert [part.tokens for part in log.parts] == sorted(
        (p.tokens for p in log.parts), reverse=True
    )
    assert {
        "requests",
        "tokens",
        "billed_tokens",
        "reusable_tokens",
        "parts",
    } <= log.to_dict().keys()


@pytest.mark.parametrize("model", ["gpt-4o", "llama-3"])
def test_what_a_tools_indented_results_waste(model):
    def log_with(**style):
        body = agent(1, model=model)
        body["messages"][-1]["content"] = json.dumps({"days": [{"wet": True}] * 9}, **style)
        return tokviz.request_log([body] * 3)

    indented, tight = log_with(indent=2), log_with(separators=(",", ":"))
    ((tool, kind, results, saved, _),) = indented.findings
    assert (tool, results, saved) == ("get_weather", 1, indented.tokens - tight.tokens)
    assert kind in tokviz.to_html(indented) and tight.findings == []


@pytest.mark.parametrize("model", ["gpt-4o", "llama-3", "qwen-3"])
def test_a_result_counts_once_wherever_a_sliding_window_puts_it(model):
    body = agent(4, model=model)
    opening, turns = body["messages"][:2], body["messages"][2:]
    turns[5]["content"] = "Wet\u200b and windy"
    log = tokviz.request_log(
        [body | {"messages": opening + turns[max(end - 4, 0) : end]} for end in (2, 4, 6, 8)]
    )
    (finding,) = log.findings
    saved = tokviz.lint(turns[5]["content"], model).saved
    assert finding == ("get_weather", "invisible characters", 1, 2 * saved, "list, item 3")


def with_results(model, *contents):
    body = agent(len(contents), model=model)
    for message, content in zip(body["messages"][3::2], contents, strict=True):
        message["content"] = content
    return body


def test_hidden_text_comes_first_and_each_part_of_a_result_is_looked_at():
    part = {"type": "text", "text": json.dumps({"days": [{"wet": True}] * 9}, indent=2)}
    log = tokviz.request_log([with_results("gpt-4o", [part, part], "a\u202eb")])
    hidden, indented = log.findings
    assert hidden.kind == "direction controls" and "first is in list, item 1" in tokviz.to_html(log)
    assert indented.tokens_saved == 2 * tokviz.lint(part["text"], "gpt-4o").saved


def test_layout_that_a_model_never_gets_is_no_waste():
    bodies = [with_results("gemini-2.5-flash", json.dumps({"a": "b"}, indent=n)) for n in (2, None)]
    indented, tight = (tokviz.request_log([body]) for body in bodies)
    assert indented.tokens == tight.tokens and indented.findings == []


def test_a_tool_that_only_a_response_calls_is_used():
    reply = {"choices": [{"message": assistant("", tool_calls=[call("book_table")])}]}
    assert tokviz.request_log([{"request": agent(1), "response": reply}]).unused_tools == []


@pytest.mark.parametrize("model", ["gpt-4o", "llama-3"])
def test_misses_are_grouped_by_cause_and_open_their_requests(model):
    clocked = [agent(turns, f"It is 09:{10 + turns}. ", model) for turns in range(5)]
    swapped = [agent(0, "Hello. ", model, tools) for tools in (TOOLS, TOOLS[::-1])]
    secret = {"metadata": {"key": "sk-secret"}, "extra_headers": {"Authorization": "sk-secret"}}
    log = tokviz.request_log([body | secret for body in clocked + swapped])
    misses = {miss.cause: miss for miss in log.misses}
    assert log.misses[0].cause == "at the time in the system text" and log.misses[0].requests == 4
    assert [m.tokens for m in log.misses] == sorted((m.tokens for m in log.misses), reverse=True)
    for miss in (log.misses[0], misses["at the order of the tools"]):
        pair = log.requests_of(miss)
        assert f"They diverge {miss.example}." in tokviz.shared_prefix(*pair).sentence
        assert "sk-secret" not in json.dumps(pair)


def test_another_question_is_no_miss():
    assert tokviz.request_log([agent(0, asked=text) for text in ("Rain?", "Snow?")]).misses == []


def test_models_share_no_cache_and_keep_their_own_prices():
    log = tokviz.request_log([agent(1, model=model) for model in ("gpt-4o", "gpt-4o-mini")])
    assert log.reusable_tokens == 0
    for row in log.models:
        listed = genai_prices.calc_price(
            genai_prices.Usage(input_tokens=row["tokens"]), row["model"]
        )
        assert row["cost"] == pytest.approx(float(listed.input_price))
    assert "genai-prices" in log.notes[-1]
    own = {row["model"]: row for row in log.with_prices({"gpt-4o": 7}).models}["gpt-4o"]
    assert own["cost"] == pytest.approx(7 * own["tokens"] / 1e6)
    with pytest.raises(tokviz.TokvizError, match="price for 'gpt-5'"):
        log.with_prices({"gpt-5": 1})


def test_claudes_total_is_the_bill():
    usage = {"input_tokens": 10, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 91}
    body = agent(1, model="claude-sonnet-4-5")
    billed = {"request": body, "response": {"usage": usage}}
    log = tokviz.request_log([billed, billed, body])
    assert log.tokens == log.billed_tokens == sum(part.tokens for part in log.parts) == 2002
    assert log.reusable_tokens == 1001 and "leaves out 1 request for Claude" in headline(log)
    counts = genai_prices.Usage(input_tokens=1001, cache_read_tokens=900, cache_write_tokens=91)
    assert log.cost == pytest.approx(
        2 * float(genai_prices.calc_price(counts, body["model"]).input_price)
    )
    unbilled = tokviz.request_log([body, body])
    assert unbilled.tokens is unbilled.cost is unbilled.parts[0].tokens is None
    assert sum(part.share for part in unbilled.parts) == pytest.approx(1)
    assert "no total" in headline(unbilled) and "llama-3" in unbilled.notes[0]


def test_bad_lines_are_named_and_left_out(tmp_path):
    cut = agent(0, asked="Half \ud83d")
    lines = [
        agent(0),
        "nonsense",
        {"messages": [{"content": "No role"}]},
        cut,
        user("Hi"),
        agent(1),
    ]
    text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
    (tmp_path / "day.jsonl").write_text(text)
    (tmp_path / "README.md").write_text("Logs of one day")
    log = tokviz.request_log(tmp_path)
    assert (log.requests, log.bad_records) == (2, 4) and "Left out: 4 bad records" in headline(log)
    assert all(any(f"line {n}" in note for note in log.notes) for n in (2, 3, 4, 5))
    with pytest.raises(tokviz.TokvizError, match="no request that can be counted"):
        tokviz.request_log([{"text": "Hi"}])


@pytest.mark.parametrize("name", ["gpt-4o", "llama-3"])
def test_profile_gives_the_same_total(name):
    bodies = [agent(turns) for turns in range(3)]
    found = tokviz.profile(bodies, load(name))
    assert found.tokens == tokviz.request_log(bodies, load(name)).tokens
    assert found.summary()["faulty_rows"] == 0 and "log of requests" in tokviz.to_html(found)


def test_the_example_shows_a_miss_and_an_unused_tool():
    log = tokviz.request_log(example_log())
    assert log.unused_tools and log.misses[0].cause == "at the time in the system text"


def test_dropping_old_turns_is_one_cause_whatever_their_tools():
    turns = []
    for number, name in enumerate("abcdef"):
        id_ = f"abcdefgh{number}"
        turns += [assistant("", tool_calls=[call(name, id_)]), result(name + ADVICE, id_)]
    bodies = [{"model": "gpt-4o", "messages": [user("Go"), *turns[n : n + 6]]} for n in (0, 2, 4)]
    assert [(m.cause, m.requests) for m in tokviz.request_log(bodies).misses] == [("in a call", 2)]


def test_a_chosen_model_gives_the_price_of_our_count_but_not_of_a_bill():
    log = tokviz.request_log([agent(1)], "gpt-5")
    assert log.cost == tokviz.request_log([agent(1, model="gpt-5")]).cost
    assert "The requests to gpt-4o are priced as gpt-5." in log.notes
    billed = agent(1) | {"usage": {"prompt_tokens": 500}}
    cost = tokviz.request_log([billed]).cost
    assert tokviz.request_log([billed], "gpt-5").cost == cost
    assert tokviz.request_log([billed | {"model": "our-deployment"}], "gpt-4o").cost == cost


def test_profile_takes_a_model_that_has_a_stand_in():
    name, bodies = "mistral-large-latest", [agent(1), agent(2)]
    profile = tokviz.profile(bodies, name)
    assert profile.tokens == sum(tokviz.chat(body, name).count for body in bodies)
    assert f"No tokenizer is published for {name}, so this estimate uses tekken." in profile.notes


def test_a_request_that_a_format_refuses_stops_no_other():
    refused = {"messages": [{"role": "narrator", "content": "So"}]}
    log = tokviz.request_log([agent(1), [user("\ud800")], refused, agent(2)], "tekken")
    assert log.bad_records == 2
    assert log.tokens == sum(tokviz.chat(agent(turns), "tekken").count for turns in (1, 2))
