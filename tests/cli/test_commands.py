"""The command line, as a process. The manual's examples are run by test_docs.py."""

import gzip
import hashlib
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import tokviz
from tests.support import file_of, load, shared
from tokviz.cli import tokviz as command_line
from tokviz.sources.catalog import entries

COMMAND = [sys.executable, "-m", "tokviz"]
TEXT = "Grüße\r\naus 東京\r<|endoftext|>\n"


def run(*arguments, given=b"", status=0, **options):
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=given, capture_output=True, **options
    )
    assert result.returncode == status, result.stderr.decode()
    return result.stdout.decode(), result.stderr.decode()


def in_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    subprocess.run(
        [*COMMAND, *arguments],
        stdout=theirs,
        env=os.environ | {"TERM": "xterm-256color"} | environment,
        check=True,
    )
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as screen:
        return screen.read(100_000).decode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_and_pipes_keep_every_character(encoding, tmp_path):
    (tmp_path / "a.txt").write_bytes(data := TEXT.encode(encoding))
    ids, _ = run("encode", "-m", "llama-3", "-i", tmp_path / "a.txt")
    assert ids.split() == list(map(str, load("llama-3").encode(TEXT)))
    assert run("count", "-m", "llama-3", given=data) == (f"{len(ids.split())}\n", "")
    assert run("decode", "-m", "llama-3", given=ids.encode(encoding))[0] == TEXT


def test_other_encodings_are_asked_for(tmp_path):
    (tmp_path / "old.txt").write_bytes("Grüße".encode("cp1252"))
    _, error = run("count", "-m", "llama-3", "-i", tmp_path / "old.txt", status=2)
    assert "old.txt" in error and "--encoding" in error
    assert (
        run(
            "truncate", "-t", 9, "-m", "llama-3", "-i", tmp_path / "old.txt", "--encoding", "cp1252"
        )[0]
        == "Grüße"
    )


def test_a_folder(tmp_path):
    files = {
        ".gitignore": b"*.log\nbuild/\n",
        "a.txt": b"one two",
        "x.log": b"no",
        "build/b": b"no",
        ".git/c": b"no",
    }
    files |= {"sub/.gitignore": b"!kept.log", "sub/kept.log": b"three", "logo.png": b"\x89PNG\0"}
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    found, remarks = run(
        "count", "-i", ".", "-m", "llama-3", "-m", "tekken", "--format", "json", cwd=tmp_path
    )
    rows = json.loads(found)
    assert {row["source"] for row in rows} == {
        ".gitignore",
        "a.txt",
        "sub/.gitignore",
        "sub/kept.log",
    }
    assert "logo.png" in remarks
    total = sum(row["tokens"] for row in rows if row["tokenizer"] == "llama-3")
    table, _ = run("count", "-i", tmp_path, "-m", "llama-3", "--max", total)
    assert table.splitlines()[-1].split() == ["total", str(total)]
    run("count", "-i", tmp_path, "-m", "llama-3", "--max", total - 1, status=1)


def test_a_long_stream_with_several_tokenizers():
    data = shared("texts/prose.txt").read_bytes() * 3
    rows = json.loads(
        run("count", "-m", "llama-3", "-m", "mistral-v3", "--format", "json", given=data)[0]
    )
    assert [row["tokens"] for row in rows] == [
        load(row["tokenizer"]).count(data.decode()) for row in rows
    ]


@pytest.mark.newest
@pytest.mark.parametrize(
    ("model", "name"),
    [("gpt-5", "o200k_base"), ("gpt-4", "cl100k_base"), ("text-davinci-003", "p50k_base")],
)
def test_agreement_with_ttok(model, name, tmp_path):
    shutil.copy(file_of(name), tmp_path / hashlib.sha1(entries()[name].url.encode()).hexdigest())

    def ttok(*arguments, given):
        command = [Path(sys.executable).with_name("ttok"), "-m", model, *arguments]
        environment = os.environ | {"TIKTOKEN_CACHE_DIR": str(tmp_path)}
        return subprocess.run(
            command, input=given, env=environment, capture_output=True, check=True
        ).stdout.decode()

    data = shared("texts/udhr/hin.txt").read_bytes() + shared("texts/udhr/eng.txt").read_bytes()
    assert run("count", "-m", model, given=data)[0] == ttok(given=data)
    assert (ids := run("encode", "-m", model, given=data)[0]) == ttok("--encode", given=data)
    assert run("decode", "-m", model, given=ids.encode())[0] + "\n" == ttok(
        "--decode", given=ids.encode()
    )


def test_rows_have_the_frames_columns():
    rows = json.loads(run("show", "-m", "llama-3", "--add-special", "--format", "json", "hi")[0])
    assert list(rows[0]) == list(load("llama-3").tokenize("hi").to_frame().columns)
    assert (rows[0]["kind"], rows[0]["normalized"], rows[1]["text"]) == ("special", None, "hi")
    chunks = run("split", "-m", "llama-3", "-t", 2, "a b c")[0].splitlines()
    assert json.loads(chunks[1]) == {
        "text": " c",
        "start": 3,
        "end": 5,
        "tokens": 1,
        "source": "arguments",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["count", "-m", "lama-3", "x"], "Did you mean 'llama-3'"),
        (["count", "-m", "llama-3", "-i", __file__, __file__, "and a word"], "put -i before it"),
        (["count", "-m", "llama-3", "-i", __file__, "--encoding", "hex"], "No encoding"),
        pytest.param(["cuont"], "Did you mean 'count'", marks=pytest.mark.newest),
        (["count", "-m", "llama-3", "-i", "missing\x1b[31m.txt"], "missing␛[31m.txt"),
        (["decode", "-m", "llama-3", "999999"], "no token with ID 999999"),
        (["truncate", "-m", "llama-3", "x"], "'-t'"),
        (["count", "-m", "llama-3", "a\udcffb"], "surrogate"),
    ],
)
def test_errors_are_one_line(arguments, message):
    found, error = run(*arguments, status=2)
    assert found == "" and message in error and error.count("\n") == 1


@pytest.mark.parametrize(
    "command", ["show", "compare", "explain", "batch", "chat", "truncate -t99"]
)
def test_text_cannot_drive_the_terminal(command):
    arguments = [*command.split(), "-m", "llama-3", "\x1b]0;x\x07\x9b[red]"]
    assert not {"\x1b", "\x07", "\x9b"} & set(in_terminal(*arguments, NO_COLOR="1"))


def test_colour_only_on_a_terminal():
    assert "\x1b[" in in_terminal("show", "-m", "llama-3", "hi", NO_COLOR="")
    assert "\x1b" not in run("show", "-m", "llama-3", "hi")[0]


@pytest.mark.parametrize("command", ["encode", "show", "split -t9"])
def test_a_closed_pipe_is_quiet_and_no_failed_gate(command):
    arguments = [*command.split(), "-m", "llama-3", "-i", shared("texts/prose.txt")]
    with subprocess.Popen(
        [*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 128 + signal.SIGPIPE)


def test_a_compressed_pipe_can_be_fixed():
    given = gzip.compress("\ufeffa\u200bb".encode())
    assert run("lint", "-m", "gpt2", "--fix", given=given, status=1)[0] == "\ufeffab"


def test_ctrl_c_stops_a_profile():
    with subprocess.Popen(
        [*COMMAND, "profile", "-m", "llama-3", "-i", "-"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # Tests that run as a background job would pass on their deafness to it.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # Once this is taken, the work has begun. The pipe stays open, so it can't have ended.
        process.stdin.write(shared("texts/multilingual.txt").read_bytes() * 20)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        process.stdin.close()  # In a terminal, Ctrl+C also stops whatever feeds the pipe.
        assert (process.wait(60), process.stderr.read().strip()) == (130, b"")


def test_training_never_overwrites_silently(tmp_path):
    (target := tmp_path / "mine.json").write_text("precious")
    arguments = ["train", "-i", shared("texts/udhr/eng.txt"), "--vocab-size", 300, "-o", target]
    assert "--force" in run(*arguments, status=2)[1] and target.read_text() == "precious"
    assert "llama-3" in run(*arguments, "--force")[0]
    assert json.loads(run("info", "-m", target, "--format", "json")[0])["size"] == 300


def test_completion():
    environment = {
        "_TOKVIZ_COMPLETE": "bash_complete",
        "COMP_WORDS": "tokviz count -m lla",
        "COMP_CWORD": "3",
    }
    assert run(env=os.environ | environment)[0].split() == ["plain,llama-3", "plain,llama-4"]


@pytest.fixture
def files(tmp_path):
    for name, text in {
        "a.md": "one two",
        "b.md": "three",
        "t.csv": "id,body\n1,a b\n2,c\n",
    }.items():
        (tmp_path / name).write_text(text)
    return {"cwd": tmp_path}


@pytest.mark.parametrize(
    "command", ["count --max 100 a.md", "count a.md b.md", "count .", "chat a.md", "profile a.md"]
)
def test_a_files_name_is_never_taken_for_text(command, files):
    out, error = run(*command.split(), "-m", "llama-3", status=2, **files)
    assert out == "" and "put -i before it" in error


def test_a_missing_file_after_another_is_not_taken_for_text(files):
    out, error = run("count", "-m", "llama-3", "-i", "a.md", "gone.md", status=2, **files)
    assert out == "" and "no file or folder at gone.md" in error
    assert "arguments" in run("count", "-m", "llama-3", "-i", "a.md", "Read gone.md", **files)[0]


def test_all_the_files_of_a_glob_are_read_and_count_takes_a_column(files):
    def rows(*arguments):
        return json.loads(run(*arguments, "-m", "llama-3", "--format", "json", **files)[0])

    assert [row["tokens"] for row in rows("count", "-i", "a.md", "b.md")] == [2, 1]
    assert rows("profile", "-i", "a.md", "b.md")[0]["tokens"] == 3
    assert rows("count", "-i", "t.csv", "--column", "body")[0]["tokens"] == 3
    assert [row["piece"] for row in rows("show", ".")] == ["Lg=="]


def test_info_and_check_take_a_name():
    assert run("info", "mistral-v3") == run("info", "-m", "mistral-v3", "--format", "table")
    assert "takes one -m" in run("check", "tekken", "-m", "llama-3", status=2)[1]


def test_every_command_with_formats_has_a_table():
    for command in command_line.commands.values():
        for option in command.params:
            assert option.name != "format_" or "table" in option.type.choices


def test_help_is_grouped_with_the_main_commands_first_and_cuts_no_line():
    listing = run("--help")[0].partition("Look at tokens:\n")[2]
    names = re.findall(r"(?m)^  (\w+)", listing)
    assert names[:4] == ["show", "compare", "vocab", "count"]
    assert sorted(names) == sorted(command_line.commands) and "..." not in listing


def test_notes_go_to_standard_error_and_nothing_else_does():
    load("smollm2")
    body = {"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {}}]}]}
    out, error = run("chat", "-m", "smollm2", given=json.dumps(body).encode())
    notes = tokviz.chat(body, "smollm2").notes
    assert notes and error.splitlines() == notes and notes[0] not in out


def test_count_names_its_tokenizer_on_a_terminal(capfd):
    assert in_terminal("count", "-m", "llama-3", "Hello").strip() == "1"
    assert capfd.readouterr().err == "Counted with llama-3.\n"


def test_profile_gives_details_only_on_request(files):
    brief, detailed = (
        run("profile", "-i", "a.md", "-m", "llama-3", *more, **files)[0]
        for more in ([], ["--details"])
    )
    assert brief.endswith("Tokens under llama-3: 2 in 1 document.\n") and "Rényi" not in brief
    assert detailed.startswith(brief) and "Rényi" in detailed and "score_rank" in detailed


def test_flow_is_the_text_cut_into_tokens():
    out, _ = run("show", "-m", "llama-3", "--view", "flow", "Tokenization is\nodd")
    assert out.splitlines()[:2] == ["Token│ization│·is│↵", "odd"]


@pytest.mark.parametrize(("term", "has_rules"), [("xterm", True), ("xterm-256color", False)])
def test_flow_has_rules_where_colours_cant_tell_tokens_apart(term, has_rules):
    flow = ("show", "-m", "llama-3", "--view", "flow", "Tokenization")
    assert ("│" in in_terminal(*flow, TERM=term, COLORTERM="", NO_COLOR="")) == has_rules
