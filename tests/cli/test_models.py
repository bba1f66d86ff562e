"""The options that name tokenizers."""

import base64

import pytest

from tests.cli.test_prompts import invoke
from tokviz.cli import tokviz as command_line


@pytest.mark.parametrize("command", ["encode hi", "count -m bert hi", "chat hi"])
def test_a_pattern_that_no_tokenizer_takes_is_noted(command):
    arguments = [*command.split(), "-m", "llama-3"]
    output, notes = invoke(command_line, *arguments, "--pattern", ".")
    assert "--pattern has no effect on" in notes and "llama-3" in notes
    assert output == invoke(command_line, *arguments)[0]


def test_a_pattern_with_no_tokenizer_is_noted():
    assert (
        "no effect on a request's model" in invoke(command_line, "chat", "--pattern", ".", "a")[1]
    )


def test_a_pattern_may_be_for_one_of_several(tmp_path):
    lines = (f"{base64.b64encode(bytes([byte])).decode()} {byte}\n" for byte in range(256))
    (ranks := tmp_path / "bytes.tiktoken").write_text("".join(lines))
    (text := tmp_path / "a.txt").write_text("hi")
    for command, other in (("count", "llama-3"), ("profile", "codex-mini-latest")):
        arguments = [command, "-i", text, "-m", ranks, "-m", other, "--pattern", "gpt2"]
        assert "--pattern" not in invoke(command_line, *arguments)[1]
