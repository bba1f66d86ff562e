"""`lint`, and `count` as a gate for a repository."""

import json
import random
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support import load
from tokviz.cli import tokviz as command_line

FILES = {
    "a.md": "one two three",
    "docs/b.md": "word " * 50,
    "docs/deep/c.txt": "my pаsswоrd",
    "src/d.lock": "x y " * 100 + "   \n",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    load("gpt2")
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")

    def run(name, *arguments, stdin=None):
        arguments = [name, "-m", "gpt2", *arguments]
        return CliRunner().invoke(command_line, arguments, stdin, standalone_mode=False)

    return run


def test_only_hidden_text_fails_lint(run):
    assert run("lint", "a.md", "src").return_value == 0
    result = run("lint", "a.md", "docs")
    assert result.return_value == 1 and "docs/deep/c.txt:1:5" in result.output
    assert run("lint", "--prompt", "Answer: ").return_value == 0
    rows = json.loads(run("lint", ".", "--format", "json").output)
    assert [(row["source"], row["kind"]) for row in rows] == [
        ("docs/deep/c.txt", "look-alike letters"),
        ("src/d.lock", "trailing whitespace"),
    ]


def test_fix_prints_the_text_and_changes_no_file(run):
    assert run("lint", "--fix", "docs/deep/c.txt").output.startswith("my password")
    assert Path("docs/deep/c.txt").read_text("utf-8") == FILES["docs/deep/c.txt"]
    assert "one text" in str(run("lint", "--fix", "docs").exception)


@pytest.mark.parametrize("command", [["lint"], ["count", "--max-each", "9"]])
def test_a_missing_file_never_passes_as_text(run, command):
    for names in (["gone.md"], ["a.md", "gone.md"]):
        assert "no file or folder at gone.md" in str(run(*command, *names).exception)
    for names in (["gone/"], ["a.md", "gone"]):
        assert "no file or folder at gone" in str(run(*command, *names).exception)


def test_only_what_is_like_a_path_is_a_missing_file(run):
    for name in ("résumé.md", "docs/old notes.txt"):
        assert f"no file or folder at {name}" in str(run("lint", name).exception)
    for text in ("Log in at example.com", "https://example.com/a.html", "Read a.txt first"):
        assert run("lint", text).output == "No findings.\n"
    for words in (["Summarize notes.txt"], ["Summarize", "notes.txt"], ["Open docs/e.md"]):
        result = run("lint", *words)
        assert result.return_value == 0 and "taken as the text" in result.output
    assert run("lint", "Summ\u0430rize notes.txt").return_value == 1


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_fix_keeps_a_byte_order_mark(run, mark):
    data = f"{mark}a\u200bb\r\n".encode()
    Path("marked.txt").write_bytes(data)
    for result in (run("lint", "--fix", "marked.txt"), run("lint", "--fix", stdin=data)):
        assert result.stdout_bytes.startswith(f"{mark}ab\r\n".encode())


@pytest.mark.parametrize(
    "gate", [["lint"], ["count", "--max-each", "999"], ["count", "--max", "999", "-i"]]
)
def test_no_gate_passes_over_text_that_it_did_not_read(run, gate):
    Path("src/a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    Path("src/weights").write_bytes(random.Random(0).randbytes(500))
    assert run(*gate, "src").return_value == 0
    for data in ("café".encode("cp1252"), "да нет".encode("utf-16-le"), b"word " * 20 + b"\0"):
        Path("src/old.txt").write_bytes(data)
        result = run(*gate, "src")
        assert result.return_value == 2 and "Not checked: src/old.txt." in result.output
    assert run(*gate, "src", "--exclude", "old.txt").return_value == 0
    assert run("count", "-i", "src").return_value == 0


def test_a_file_with_no_telling_name_is_binary_if_it_has_a_nul(run):
    for data, status in ((b"caf\xe9", 2), (b"caf\xe9\0", 0)):
        Path("src/NOTES").write_bytes(data)
        assert run("lint", "src").return_value == status


def test_each_file_has_a_budget(run):
    result = run("count", "--max-each", "51", *FILES)
    assert result.return_value == 1 and result.output.count("over the budget") == 1
    assert run("count", "--max-each", "51", "--exclude", "*.lock", *FILES).return_value == 0
    assert run("count", "--max-each", "50", "docs/b.md").return_value == 1


@pytest.mark.parametrize(
    ("patterns", "left"),
    [(["deep", "src/"], 2), (["docs/*.md"], 3), (["*.md", "!a.md"], 3), (["./docs"], 2)],
)
def test_exclude_reads_as_a_gitignore(run, patterns, left):
    excluded = [part for pattern in patterns for part in ("--exclude", pattern)]
    for given in (["."], list(FILES), [str(Path.cwd())]):
        assert len(json.loads(run("count", *excluded, "--format", "json", *given).output)) == left


def test_the_largest_files_and_folders(run):
    counts = {name: load("gpt2").count(text) for name, text in FILES.items()}
    rows = json.loads(run("count", "--top", "2", "--format", "json", ".").output)
    assert [(row["kind"], row["source"], row["tokens"]) for row in rows] == [
        ("file", "src/d.lock", counts["src/d.lock"]),
        ("file", "docs/b.md", counts["docs/b.md"]),
        ("folder", "src/", counts["src/d.lock"]),
        ("folder", "docs/", counts["docs/b.md"] + counts["docs/deep/c.txt"]),
    ]
    assert f"total of 4 files   {sum(counts.values())}" in run("count", "--top", "1", ".").output
