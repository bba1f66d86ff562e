"""Findings as notes on a request and on a dataset."""

import json

import pytest

import tokviz
from tests.support import load

RESULT = json.dumps([{"city": "Oslo", "rain": 3}, {"city": "Bergen", "rain": 9}], indent=2)


def with_result(text):
    call = {"id": "abcdefghi", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    return [
        {"role": "user", "content": "Rain\u200b?"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "abcdefghi", "content": text},
        {"role": "assistant", "content": "Yes."},
    ]


def found(notes, words):
    return [note for note in notes if words in note]


def test_a_tool_result_has_the_findings_of_lint():
    (finding,) = tokviz.lint(RESULT, "llama-3").findings
    (note,) = found(tokviz.chat(with_result(RESULT), "llama-3").notes, "tool results")
    assert "message 3" in note and finding.problem in note and f"saves {finding.saved} " in note
    hidden = "Dry" + "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
    assert found(tokviz.chat(with_result(hidden), load("o200k_base")).notes, "spell 'obey'")
    assert not found(tokviz.chat(with_result("Dry"), "llama-3").notes, "tool results")


@pytest.mark.parametrize("model", ["gemini-1.5", "gemini-2.5-flash"])
def test_gemini_gets_the_layout_of_an_array_and_not_of_an_object(model):
    for value, is_paid in (({"a": "b\u200b"}, False), (["a", "b\u200b"], True)):
        request = with_result(json.dumps(value, indent=2, ensure_ascii=False))[:-1]
        body = {"model": model, "messages": request}
        logged = [finding.kind for finding in tokviz.request_log([body]).findings]
        for notes in (tokviz.chat(body).notes, tokviz.profile([body], model).notes, logged):
            assert found(notes, "invisible") and bool(found(notes, "indented JSON")) == is_paid


def test_a_profile_counts_the_rows_whose_results_have_a_finding():
    rows = [{"messages": with_result(text)} for text in ("Dry", RESULT, RESULT + "\n")]
    (note,) = found(tokviz.profile(rows, "llama-3").notes, "indented JSON")
    assert "item 2 and 1 more" in note


def test_a_continued_turn_that_splits_a_token():
    def notes(opening):
        turns = [{"role": "user", "content": "Link?"}, {"role": "assistant", "content": opening}]
        body = {"messages": turns, "continue_final_message": True}
        return found(tokviz.chat(body, "llama-3").notes, "splits a likely token")

    assert "'://'" in notes("It is at https:")[0]
    assert notes("It is at") == []


def test_prompt_and_completion_rows_that_share_a_token():
    pairs = [("Answer:", " yes"), ("Answer: ", "yes"), ("Sum: ", "12"), ("unbeliev", "able")]
    rows = [{"prompt": prompt, "completion": completion} for prompt, completion in pairs]
    (note,) = tokviz.profile(rows, "llama-3").notes[1:]
    assert "item 2 and 1 more" in note and "as plain text" in note
    each = [found(tokviz.chat(row, "llama-3").notes, "as plain text") for row in rows]
    assert list(map(len, each)) == [0, 1, 0, 1]
