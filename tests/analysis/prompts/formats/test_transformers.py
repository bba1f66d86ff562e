"""Formats that are published as templates give the IDs of transformers."""

import pytest
from hypothesis import given

import tokviz
from tests.analysis.prompts.support import (
    auto_tokenizer,
    check_parts,
    conversations,
    few,
    with_objects,
)
from tests.support import load


@pytest.mark.parametrize("name", ["smollm2", "qwen-3"])
@few
@given(body=conversations())
def test_templates_equal_transformers(name, body):
    theirs = auto_tokenizer(name).apply_chat_template(
        with_objects(body["messages"]),
        tools=body["tools"],
        add_generation_prompt=True,
        return_dict=True,
    )
    chat = tokviz.chat(body, load(name))
    assert chat.ids.tolist() == theirs["input_ids"]
    check_parts(chat)
