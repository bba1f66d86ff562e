"""Formats that are published as templates give the IDs of transformers."""

import pytest
from hypothesis import example, given

import tokviz
from tests.analysis.prompts.support import (
    auto_tokenizer,
    check_parts,
    conversations,
    few,
    user,
    with_objects,
)
from tests.support import load


@pytest.mark.parametrize("name", ["smollm2", "qwen-3"])
@few
@given(body=conversations())
@example(body={"messages": [user("ok\n\n42")], "tools": None})
def test_templates_equal_transformers(name, body):
    # SmolLM2's own class leaves out the step of its tokenizer.json that splits off digits.
    class_name = "PreTrainedTokenizerFast" if name == "smollm2" else "AutoTokenizer"
    theirs = auto_tokenizer(name, class_name).apply_chat_template(
        with_objects(body["messages"]),
        tools=body["tools"],
        add_generation_prompt=True,
        return_dict=True,
    )
    chat = tokviz.chat(body, load(name))
    assert chat.ids.tolist() == theirs["input_ids"]
    check_parts(chat)
