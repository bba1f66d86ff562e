"""The manual's examples run, and its facts are the code's."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support import ROOT, load
from tokviz.cli import tokviz as command_line
from tokviz.sources.catalog import entries

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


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
        found = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")
        assert found.returncode == 0, found.stderr
        assert doctest.OutputChecker().check_output(expected, found.stdout, FLAGS), found.stdout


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
        found = subprocess.run(example, shell=True, capture_output=True)
        assert found.returncode == 0 and (found.stdout or ">" in example), found.stderr


def test_every_catalog_entry_is_stated():
    assert all(f"`{name}`" in read("tokenizers.md") for name in entries())
