"""Downloads of the catalog's files and their failures, against a server on loopback."""

import errno
import hashlib
import os
import ssl
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

import tokviz
from tests.hub_server import Hub
from tokviz import limits
from tokviz.sources.catalog import CatalogEntry
from tokviz.sources.catalog_files import fetch

FILE = tokviz.train("low lower lowest newer wider " * 3, "bpe", 262).file
IN_REPO = CatalogEntry(
    "tiny", "Tiny", hashlib.sha256(FILE).hexdigest(), repo="a/b", revision="c" * 40
)


@pytest.fixture(autouse=True)
def serving(hub):
    hub.files["tokenizer.json"] = FILE


@pytest.fixture
def at_url(hub, empty_folders, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(empty_folders / "tiktoken"))
    return replace(IN_REPO, repo="", url=f"{hub.url}/tokenizer.json")


@pytest.fixture(params=["on the Hub", "elsewhere"])
def entry(request, at_url):
    return IN_REPO if request.param == "on the Hub" else at_url


def stored(folders):
    return list(folders.rglob("tokenizer.json"))


def test_a_file_is_fetched_once_with_progress(hub, entry):
    reports = []
    assert fetch(entry, lambda *report: reports.append(report)).read_bytes() == FILE
    assert reports[-1] == (len(FILE), len(FILE))
    assert hub.downloads() == ["tokenizer.json"]
    hub.requests.clear()
    fetch(entry)
    assert hub.requests == []


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("stall", "stalled|took over"),
        ("trickle", "took over"),
        ("error page", "web page|doesn't answer as the Hub"),
        ("wrong bytes", "wrong hash"),
        ((503, ""), "HTTP 503"),
    ],
)
def test_no_bad_file_stays_and_the_next_try_works(hub, empty_folders, entry, fault, message):
    hub.fault = fault
    seconds = 1 if fault in ("stall", "trickle") else 60
    with (
        mock.patch.object(limits, "DOWNLOAD_SECONDS", seconds),
        pytest.raises(tokviz.TokvizError, match=f"({message}).*in the models folder"),
    ):
        fetch(entry)
    assert stored(empty_folders) == []
    hub.fault = None
    assert fetch(entry).read_bytes() == FILE


def test_a_cut_download_is_resumed_or_refused(hub, at_url):
    hub.fault = "cut"
    with pytest.raises(tokviz.TokvizError, match="cut off"):
        fetch(at_url)
    hub.fault = None
    assert fetch(at_url).read_bytes() == FILE


def test_a_busy_server_is_asked_again(hub, entry):
    hub.refusals = [429, 429, 503]
    assert fetch(entry).read_bytes() == FILE


def test_a_file_over_the_limit_is_refused(entry):
    with (
        mock.patch.object(limits, "TOKENIZER_FILE_BYTES", 1000),
        pytest.raises(tokviz.TokvizError, match="over the limit"),
    ):
        fetch(entry)


def test_a_server_that_is_not_there_is_named(hub, entry):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(tokviz.TokvizError, match=r"127\.0\.0\.1 can't be reached"):
        fetch(entry)


def test_a_damaged_copy_is_replaced_or_named(hub, entry):
    fetch(entry).write_bytes(b"damaged")
    hub.fault = (503, "")
    with pytest.raises(tokviz.TokvizError, match="cached copy is damaged"):
        fetch(entry)
    hub.fault = None
    assert fetch(entry).read_bytes() == FILE


def test_two_processes_at_once(hub, empty_folders):
    hub.fault = "slow"
    command = [sys.executable, "-m", "tokviz", "count", "-m", "some/tiny", "low"]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert [process.communicate()[0].strip() for process in running] == [b"1", b"1"]
    assert [path.read_bytes() for path in stored(empty_folders)] == [FILE]


@pytest.mark.newest  # huggingface_hub before version 1 follows requests in this.
def test_ssl_cert_file_is_trusted(empty_folders):
    key, certificate = empty_folders / "key.pem", empty_folders / "certificate.pem"
    making = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    making += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(making, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Hub(tls) as server:
        server.files["tokenizer.json"] = FILE
        command = [sys.executable, "-m", "tokviz", "count", "-m", "some/tiny", "low"]
        settings = os.environ | {"HF_ENDPOINT": server.url}
        refused = subprocess.run(command, env=settings, capture_output=True)
        settings["SSL_CERT_FILE"] = str(certificate)
        trusted = subprocess.run(command, env=settings, capture_output=True)
        server.shutdown()
    assert b"SSL_CERT_FILE" in refused.stderr
    assert trusted.stdout.strip() == b"1"


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_cache(empty_folders, entry, code):
    failure = OSError(code, os.strerror(code))
    with (
        mock.patch.object(Path, "replace", side_effect=failure),
        mock.patch("os.makedirs", side_effect=failure),
        pytest.raises(tokviz.TokvizError, match=f"{os.strerror(code)}.*(TOKVIZ|HF_HUB)_CACHE"),
    ):
        fetch(entry)
    assert stored(empty_folders) == []


def test_the_models_folder_is_only_read(hub, empty_folders, monkeypatch):
    (empty_folders / "models/any name").write_bytes(FILE)
    (empty_folders / "models").chmod(0o555)
    monkeypatch.setenv("TOKVIZ_CACHE", os.devnull)
    assert fetch(IN_REPO).name == "any name"
    assert hub.requests == []


def test_what_tiktoken_downloaded_is_used(hub, at_url, go_offline):
    from tiktoken.load import read_file_cached

    read_file_cached(at_url.url)
    go_offline()
    assert fetch(at_url).parent.name == "tiktoken"


def test_what_huggingface_hub_downloaded_at_any_commit_is_used(hub, go_offline):
    from huggingface_hub import hf_hub_download

    theirs = hf_hub_download(IN_REPO.repo, "tokenizer.json")
    go_offline()
    assert fetch(IN_REPO).samefile(theirs)
