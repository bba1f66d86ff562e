"""Downloads and their failures, against a server on loopback."""

import errno
import hashlib
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

import tokviz
from tokviz import limits
from tokviz.sources.catalog import Entry
from tokviz.sources.catalog_files import fetch

FILE = tokviz.train("low lower lowest newer wider " * 3, "bpe", 262).file
ENTRY = Entry("tiny", "Tiny", hashlib.sha256(FILE).hexdigest(), repo="some/tiny", revision="abc")


@pytest.fixture(autouse=True)
def serving(hub):
    hub.files["tokenizer.json"] = FILE


def stored(folders):
    return [path for path in (folders / "cache").rglob("*") if path.is_file()]


def test_a_file_is_fetched_once_with_progress(hub):
    reports = []
    assert fetch(ENTRY, lambda *report: reports.append(report)).read_bytes() == FILE
    assert reports[-1] == (len(FILE), len(FILE))
    fetch(ENTRY)
    assert len(hub.requests) == 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("cut", "cut off"),
        ("stall", "stalled"),
        ("trickle", "took over"),
        ("error page", "web page"),
        ("wrong bytes", "wrong SHA-256"),
        ((503, ""), "HTTP 503"),
    ],
)
def test_no_bad_file_stays_and_the_next_try_works(hub, empty_folders, monkeypatch, fault, message):
    hub.fault = fault
    with (
        mock.patch.multiple(limits, DOWNLOAD_SILENCE_SECONDS=0.9, DOWNLOAD_SECONDS=0.5),
        pytest.raises(tokviz.TokvizError, match=f"{message}.*in the models folder"),
    ):
        fetch(ENTRY)
    assert stored(empty_folders) == []
    hub.fault = None
    assert fetch(ENTRY).read_bytes() == FILE


def test_a_damaged_copy_is_replaced_or_named(hub):
    fetch(ENTRY).write_bytes(b"damaged")
    hub.fault = (503, "")
    with pytest.raises(tokviz.TokvizError, match="cached copy is damaged"):
        fetch(ENTRY)
    hub.fault = None
    assert fetch(ENTRY).read_bytes() == FILE


def test_two_processes_at_once(hub, empty_folders):
    hub.fault = "slow"
    command = [sys.executable, "-m", "tokviz", "count", "-m", "some/tiny", "low"]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert [process.communicate()[0].strip() for process in running] == [b"1", b"1"]
    assert [path.read_bytes() for path in stored(empty_folders)] == [FILE]


def test_a_hub_repo_then_works_offline(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_example")
    assert tokviz.load("some/tiny").count("low") == 1
    assert hub.requests == [("tokenizer.json", "Bearer hf_example")]
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert tokviz.load("some/tiny").count("low") == 1
    with pytest.raises(tokviz.TokvizError, match="HF_HUB_OFFLINE"):
        tokviz.load("some/other")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((401, "GatedRepo"), "gated.*HF_TOKEN"),
        ((401, "RepoNotFound"), "Check the spelling"),
        ("wrong bytes", "damaged"),
    ],
)
def test_a_hub_repo_that_cannot_be_had_leaves_nothing(hub, fault, message):
    hub.fault = fault
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.load("some/tiny")
    hub.fault = None
    assert tokviz.load("some/tiny").count("low") == 1


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_cache(empty_folders, code):
    with (
        mock.patch.object(Path, "replace", side_effect=OSError(code, os.strerror(code))),
        pytest.raises(tokviz.TokvizError, match=f"{os.strerror(code)}.*TOKVIZ_CACHE"),
    ):
        fetch(ENTRY)
    assert stored(empty_folders) == []


def test_the_models_folder_is_only_read(hub, empty_folders, monkeypatch):
    (empty_folders / "models/any name").write_bytes(FILE)
    (empty_folders / "models").chmod(0o555)
    monkeypatch.setenv("TOKVIZ_CACHE", os.devnull)
    assert fetch(ENTRY).name == "any name"
    assert hub.requests == []
