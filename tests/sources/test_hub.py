"""Hub repositories: their names, their commits, the caches, and working offline."""

import json
import pickle
import shutil
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, hf_hub_download, scan_cache_dir

import tokviz
from tests.sources.test_checkpoints import TABLE, checkpoint
from tests.support import file_of
from tokviz import loading
from tokviz.sources import hub_client
from tokviz.sources.catalog import entries
from tokviz.sources.hub import Repo

FILE = tokviz.train("low lower lowest newer wider " * 3, "bpe", 262).file
OTHER_FILE = tokviz.train("abc abd abe " * 3, "bpe", 260).file
CONFIG = {
    "pad_token": "<pad>",
    "padding_side": "left",
    "chat_template": "{{ messages[0].content }}",
}
MODEL = {"tokenizer.json": FILE, "tokenizer_config.json": json.dumps(CONFIG).encode()}
CHAT = [{"role": "user", "content": "low"}]


@pytest.mark.parametrize(
    ("name", "repo"),
    [
        ("a/b", Repo("a/b")),
        ("a/b@refs/pr/1", Repo("a/b", "refs/pr/1")),
        ("a/b/tokenizer@v1.0", Repo("a/b", "v1.0", "tokenizer")),
        (" https://huggingface.co/a/b/tree/main ", Repo("a/b")),
        ("huggingface.co/a/b/tree/refs%2Fpr%2F1/x/y", Repo("a/b", "refs/pr/1", "x/y")),
        ("https://hf.co/a/b/resolve/main/m.gguf?download=true", Repo("a/b", "main", "m.gguf")),
        ("https://huggingface.co/a/b/", Repo("a/b")),
        ("bert-base-uncased", Repo("google-bert/bert-base-uncased")),
        ("https://huggingface.co/t5-small/tree/main", Repo("google-t5/t5-small")),
        ("t5-small@v2", Repo("google-t5/t5-small", "v2")),
        ("t5-fans/model", Repo("t5-fans/model")),
        *[(name, None) for name in ("lama-3", "a/../b", "/a/b", "a/b@../c", "a--b/c", "a/b.git")],
    ],
)
def test_names(name, repo, empty_folders):
    assert Repo.parse(name) == repo


def test_a_repository_then_works_offline_and_is_shared(hub, empty_folders, go_offline):
    hub.files = MODEL | {"model.safetensors": b"large"}
    assert loading.needs_outside_download("some/tiny")
    assert hub.requests == []
    assert tokviz.load("some/tiny").count("low") == 1
    assert sorted(hub.downloads()) == sorted(MODEL)
    assert not loading.needs_outside_download("some/tiny")
    assert not loading.needs_outside_download("qwen-3")
    hub.requests.clear()
    assert tokviz.load("some/tiny").origin.notes == ()
    assert hub.requests == []
    go_offline()
    tokenizer = pickle.loads(pickle.dumps(tokviz.load("some/tiny", progress=lambda *_: None)))
    assert tokviz.batch(["low", "low low"], tokenizer).input_ids[0][0] == 262
    assert len(tokviz.chat(CHAT, tokenizer).tokens) == 1
    assert hf_hub_download("some/tiny", "tokenizer.json", local_files_only=True)
    assert not scan_cache_dir(empty_folders / "hub").warnings
    with pytest.raises(tokviz.TokvizError, match="HF_HUB_OFFLINE"):
        tokviz.load("some/other")


@pytest.mark.newest  # huggingface_hub before version 1 follows requests in this.
def test_hf_token_beats_netrc(hub, empty_folders, monkeypatch):
    (empty_folders / "netrc").write_text("machine 127.0.0.1 login someone password example\n")
    monkeypatch.setenv("NETRC", str(empty_folders / "netrc"))
    monkeypatch.setenv("HF_TOKEN", "hf_example")
    hub.files = MODEL | {"model.safetensors": checkpoint()}
    tokviz.embeddings("some/tiny")
    assert {token for *_, token in hub.requests} == {"Bearer hf_example"}


def test_a_busy_hub_is_asked_again(hub):
    hub.files, hub.refusals = MODEL, [429, 429]
    assert tokviz.load("some/tiny").count("low") == 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((401, "GatedRepo"), "gated.*HF_TOKEN"),
        ((401, "RepoNotFound"), "Check the spelling"),
        ((401, "", "Invalid username or password."), "Check the spelling"),
        ((401, "", "Invalid credentials in Authorization header"), "Invalid credentials.*HF_TOKEN"),
        ((403, "", "Your token lacks read access."), r"403 \(Your token lacks read access\).*HF_T"),
        ((403, "GatedRepo", "Your request awaits review."), "gated.*awaits review"),
        ((503, "", "Down for maintenance"), "Down for maintenance.*Try again"),
        ("wrong bytes", "wrong hash"),
        ("mirror without files", "server has no tokenizer"),
        ("error page", "web page"),
    ],
)
def test_no_failure_is_remembered(hub, fault, message):
    hub.files, hub.fault = MODEL, fault
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.load("some/tiny")
    hub.fault = None
    assert tokviz.load("some/tiny").origin.settings.chat_template


def test_the_callers_telemetry_setting_is_left_alone(hub, empty_folders, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.setattr(constants, "AGENT_HARNESSES_PATH", empty_folders / "a", raising=False)
    hub.files = MODEL
    tokviz.load("some/tiny")
    assert constants.HF_HUB_DISABLE_TELEMETRY is False
    assert hub.agents == {"tokviz"}


@pytest.mark.newest
def test_progress_only_advances_under_xet():
    from huggingface_hub.utils._xet_progress_reporting import XetDownloadProgressReporter

    reports = []
    bar = hub_client._progress_bar(lambda *report: reports.append(report))
    options = {"reconstruction_desc": "", "total": 100, "log_level": 0, "tqdm_class": bar}
    with XetDownloadProgressReporter(**options) as reporter:
        for received, written in [(40, 0), (80, 30), (110, 60), (110, 100)]:
            state = SimpleNamespace(
                total_bytes=100,
                total_transfer_bytes_completed=received,
                total_bytes_completed=written,
                total_transfer_bytes_completion_rate=None,
                total_bytes_completion_rate=None,
            )
            reporter.update_progress(state)
    assert reports == [(done, 100) for done in (40, 40, 80, 80, 100, 100)]


def test_a_tokenizer_that_is_published_later_is_found(hub):
    hub.files = {"README.md": b"Soon", "config.json": b"{}"}
    with pytest.raises(tokviz.TokvizError, match="has no tokenizer file"):
        tokviz.load("some/tiny")
    hub.files = MODEL
    assert tokviz.load("some/tiny").count("low") == 1


def test_commits_are_never_mixed_and_fetch_takes_the_newest(hub):
    hub.files = MODEL | {"extra.json": b"1", "model.safetensors": checkpoint()}
    first = tokviz.load("some/tiny")
    hub.files = {"tokenizer.json": OTHER_FILE, "extra.json": b"2"}
    assert tokviz.load("some/tiny").origin.settings.raw("extra.json") == b"1"
    second = loading.fetch("some/tiny")
    assert second.origin.settings.raw("extra.json") == b"2"
    assert second.origin.settings.chat_template is None
    assert tokviz.load("some/tiny").count("low") == second.count("low") == 3
    assert (tokviz.embeddings(first).vectors == TABLE[:263]).all()


def test_fetch_repairs_a_damaged_file(hub):
    hub.files = MODEL
    tokviz.load("some/tiny").origin.path.write_bytes(FILE[:900])
    loading.kept.forget_all()
    with pytest.raises(tokviz.TokvizError, match="damaged"):
        tokviz.load("some/tiny")
    assert loading.fetch("some/tiny").count("low") == 1


def test_revisions_and_subfolders(hub):
    hub.files = {"tokenizer/tokenizer.json": FILE, "second/tokenizer.json": OTHER_FILE}
    hub.files["model_index.json"] = b"{}"
    hub.revisions["refs/pr/1"] = {"tokenizer.json": OTHER_FILE}
    counts = {
        "a/b": 1,
        "a/b/second": 3,
        "a/b/second/tokenizer.json": 3,
        "https://huggingface.co/a/b/tree/main/tokenizer": 1,
        "a/b@refs/pr/1": 3,
    }
    assert {name: tokviz.load(name).count("low") for name in counts} == counts
    with pytest.raises(tokviz.TokvizError, match="no revision 'v9'"):
        tokviz.load("a/b@v9")


def test_a_subfolders_template_works_offline(hub, go_offline):
    hub.files = {"tokenizer/tokenizer.json": FILE, "tokenizer/chat_template.jinja": b"low"}
    loading.fetch("a/b")
    go_offline()
    assert tokviz.load("a/b").origin.settings.chat_template == "low"


def test_what_transformers_downloaded_works_offline(hub, go_offline):
    hub.files = MODEL
    for name in MODEL:
        hf_hub_download("bert-base-uncased", name)
    go_offline()
    tokenizer = tokviz.load("bert-base-uncased")
    assert tokenizer.count("low") == 1 and tokenizer.origin.settings.padding_side == "left"


def test_a_fetched_catalog_entry_chats_offline(request, go_offline):
    smollm2 = file_of("smollm2").read_bytes()
    hub = request.getfixturevalue("hub")
    hub.files = MODEL | {"tokenizer.json": smollm2}
    tokviz.batch(["a", "a b"], "smollm2")
    tokviz.facts("smollm2")
    assert hub.downloads() == ["tokenizer.json"]
    loading.fetch("smollm2")
    go_offline()
    loading.kept.forget_all()
    assert tokviz.chat(CHAT, "smollm2").tokens.text == "low"


@pytest.fixture
def earlier(empty_folders):
    """A repository as the first release kept it."""
    folder = empty_folders / "cache/hub/some--tiny/main"
    (folder / ".absent").mkdir(parents=True)
    (folder / ".absent/chat_template.jinja").touch()
    for name, data in (MODEL | {"embeddings.safetensors": checkpoint()}).items():
        (folder / name).write_bytes(data)
    return folder


def test_the_earlier_cache_works_offline(hub, earlier, go_offline):
    go_offline()
    assert not loading.needs_outside_download("some/tiny")
    assert len(tokviz.chat(CHAT, "some/tiny").tokens) == 1
    assert (tokviz.embeddings("some/tiny").vectors == TABLE[:263]).all()


def test_the_earlier_cache_is_moved_over_once(hub, earlier, go_offline):
    hub.files = MODEL
    tokviz.load("some/tiny")
    assert hub.downloads() == [] and list(earlier.iterdir()) == []
    go_offline()
    assert len(tokviz.chat(CHAT, "some/tiny").tokens) == 1
    assert (tokviz.embeddings("some/tiny").vectors == TABLE[:263]).all()


def test_an_earlier_file_of_another_commit_is_not_moved_over(hub, earlier):
    hub.files = MODEL | {"tokenizer.json": OTHER_FILE}
    assert tokviz.load("some/tiny").count("low") == 3
    assert hub.downloads() == ["tokenizer.json"]


def test_an_earlier_catalog_entry_chats_offline(request, go_offline):
    entry, file = entries()["smollm2"], file_of("smollm2")
    cache = request.getfixturevalue("empty_folders") / "cache"
    settings = cache / "hub" / entry.repo.replace("/", "--") / entry.revision
    for folder in (cache / entry.sha256, settings):
        folder.mkdir(parents=True)
    shutil.copy(file, cache / entry.sha256)
    (settings / "tokenizer_config.json").write_bytes(MODEL["tokenizer_config.json"])
    go_offline()
    assert tokviz.chat(CHAT, "smollm2").tokens.text == "low"
