"""The manual's examples run, and its facts are the code's."""

import doctest
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support import ROOT, load
from tokviz.cli import tokviz as command_line
from tokviz.sources.catalog import entries

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
# One command whose words a shell would only unquote.
NEEDS_NO_SHELL = re.compile(r"""tokviz( ([\w=./-]+|"[^"$`\\]*"|'[^']*'))+""")


def read(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def marks_for(example):
    if not re.search("LanguageModel|AutoModel|tokviz (predict|embed)", example):
        return []
    lacks_it = find_spec("sentence_transformers") is None
    return [pytest.mark.newest, pytest.mark.skipif(lacks_it, reason="needs the models extra")]


def blocks(language):
    """Each fenced block, with the name of its page."""
    found = [
        pytest.param(block, id=f"{page.name}:{number}", marks=marks_for(block))
        for page in PAGES
        for number, block in enumerate(
            re.findall(f"(?s)```{language}\n(.*?)```", page.read_text("utf-8")), 1
        )
    ]
    assert found
    return found


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    for name in ("gpt2", "gemini-1.5", "t5", "bert", "roberta", "smollm2"):
        load(name)
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    shutil.copy(ROOT / "README.md", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def in_a_shell(command):
    found = subprocess.run(
        command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
    )
    assert found.returncode == 0, found.stderr
    return found.stdout


def output_of(command):
    """Run it in this process if it can, which has the vocabularies and PyTorch loaded."""
    if not NEEDS_NO_SHELL.fullmatch(command):
        return in_a_shell(command)
    with redirect_stdout(io.StringIO()) as output:
        assert not command_line.main(shlex.split(command)[1:], "tokviz", standalone_mode=False)
    return output.getvalue()


@pytest.mark.parametrize("block", blocks("pycon"))
def test_python_examples(block, scratch):
    import tokviz

    test = doctest.DocTestParser().get_doctest(
        block, {"tokviz": tokviz, "gpt2": load("gpt2")}, "", "", 0
    )
    assert doctest.DocTestRunner(optionflags=FLAGS).run(test).failed == 0


@pytest.mark.parametrize("block", blocks("console"))
def test_command_examples(block, scratch):
    for command, expected in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", block):
        found = output_of(command)
        assert doctest.OutputChecker().check_output(expected, found, FLAGS), found


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=marks_for(f"tokviz {name}"))
        for name in sorted(set(command_line.commands) - {"serve"})
    ],
)
def test_each_command_is_in_the_manual_and_its_help_examples_run(name, scratch):
    assert any(f"$ tokviz {name}" in page.read_text("utf-8") for page in PAGES)
    examples = re.findall(r"(?m)^\s+(.*tokviz \w.*)", command_line.commands[name].help)
    assert examples
    for example in examples:
        # The first shows that the command also works with nothing imported or loaded before it.
        run = in_a_shell if example == examples[0] else output_of
        assert run(example) or ">" in example


def test_every_catalog_entry_is_stated():
    assert all(f"`{name}`" in read("tokenizers.md") for name in entries())
