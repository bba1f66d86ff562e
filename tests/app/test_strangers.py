"""What a stranger can have of an app that others can reach, and what they can't."""

import asyncio
import gzip
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
import requests

import tokviz
from benchmarks import harness
from benchmarks.tab import new_tab
from tests.app.steps import expect
from tests.hub_server import Hub
from tests.sources.test_ollama import Store
from tests.support import file_of
from tokviz.app.server import application, audience
from tokviz.app.state.choices import Choices

SERVE = [sys.executable, "-m", "tokviz", "serve", "--no-browser"]
HOSTS = ["--allow-host=127.0.0.1", "--allow-host=tokens.test"]


@pytest.fixture(scope="module")
def hub():
    with Hub() as started:
        started.files = {"tokenizer.json": file_of("bert").read_bytes()}
        yield started
        started.shutdown()


@pytest.fixture(scope="module")
def machine(hub, tmp_path_factory):
    """An operator's: with a token, a saved login, a model of Ollama's and one in the folder."""
    folder = tmp_path_factory.mktemp("operator")
    store = Store(folder / "ollama")
    store.link("ollama.com/library/private/1b", store.gguf())
    (folder / "models").mkdir()
    (folder / "models/ours.json").write_bytes(tokviz.train("ours " * 9, "bpe", 259).file)
    (folder / "token").write_text("hf_saved")
    return {
        "HF_ENDPOINT": hub.url,
        "NO_PROXY": "127.0.0.1",
        "HF_TOKEN": "hf_secret",
        "HF_TOKEN_PATH": str(folder / "token"),
        "HF_HUB_CACHE": str(folder / "hub"),
        "TOKVIZ_CACHE": str(folder / "cache"),
        "TOKVIZ_MODELS": str(folder / "models"),
        "OLLAMA_MODELS": str(folder / "ollama"),
    }


@pytest.fixture(scope="module")
def url(machine):
    with harness.running([*SERVE, *HOSTS], "--port", environment=machine) as app:
        yield app.url


def visiting(url, act, **choices):
    async def visit():
        async with new_tab(url, **{"chosen": "ours.json"} | choices) as tab:
            await tab.open()
            return await act(tab)

    # Playwright keeps a loop of its own running on this thread.
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, visit()).result()


def page_of(url, page="", **choices):
    return visiting(url, lambda tab: tab.open(page), **choices)


@pytest.mark.parametrize(
    ("address", "hosts", "expected"),
    [
        ("127.0.0.1", ["localhost", "127.0.0.1", "::1"], False),
        ("::1", ["LOCALHOST."], False),
        ("0.0.0.0", ["localhost"], True),
        (None, ["localhost"], True),
        ("127.0.0.1", [], True),
        ("127.0.0.1", ["*"], True),
        ("localhost", ["localhost", "tokens.test"], True),
    ],
)
def test_who_is_taken_for_a_stranger(address, hosts, expected, monkeypatch):
    assert audience.is_strangers(address, hosts) == expected
    monkeypatch.setenv("TOKVIZ_TRUSTED", "1")
    assert not audience.is_strangers(address, hosts)


@pytest.mark.parametrize(
    ("variables", "megabytes"),
    [
        ({"ADDRESS": "localhost", "ALLOWED_HOSTS": "localhost ::1"}, None),
        ({"ALLOWED_HOSTS": "localhost tokens.test"}, 4),
        ({"ADDRESS": "0.0.0.0", "MAX_MESSAGE_SIZE": "9"}, None),
    ],
)
def test_only_strangers_messages_are_smaller(variables, megabytes, monkeypatch):
    monkeypatch.setattr(application.st, "App", app := Mock())
    for name, value in variables.items():
        monkeypatch.setenv(f"STREAMLIT_SERVER_{name}", value)
    application.serve({}, trusted=False)
    assert app().run.call_args.kwargs["config"].get("server.maxMessageSize") == megabytes


def test_only_the_catalog_and_the_models_folder_and_never_with_a_token(url, hub, machine):
    hub.requests.clear()
    shown = page_of(url, "vocabulary")
    assert "259 entries" in shown and "private" not in shown
    for name in ("some/model", "private:1b"):
        assert "downloads none" in page_of(url, chosen=name)
    assert "Hub ID" not in page_of(url, chosen="zzqqzz")
    assert hub.requests == []

    assert "30,522 entries" in page_of(url, chosen="bert")
    shown = page_of(url, chosen="t5")  # The stand-in has another file under that name.
    assert "available on this server" in shown and machine["TOKVIZ_MODELS"] not in shown
    assert {token for *_, token in hub.requests} == {None}


def test_a_request_cant_name_a_model_of_ollamas(url):
    async def count(tab):
        await tab.open("model_input")
        body = {"model": "private:1b", "messages": [{"role": "user", "content": "Hi"}]}
        return await tab.paste(json.dumps(body), "request", "Request")

    assert "knows no tokenizer for private:1b" in str(visiting(url, count))


@pytest.mark.parametrize("page", ["train", "embeddings"])
def test_nothing_trains_or_runs_a_model(url, page):
    shown = page_of(url, page)
    assert '"subject": "tokens"' in shown and "Embeddings" not in shown and "Train" not in shown


def test_trusted_visitors_get_everything(machine, hub):
    hub.requests.clear()
    with harness.running([*SERVE, *HOSTS, "--trusted"], "--port", environment=machine) as app:
        shown = page_of(app.url, chosen="some/model")
    assert all(words in shown for words in ("30,522 entries", "private:1b", "Train", "Embeddings"))
    assert {token for *_, token in hub.requests} == {"Bearer hf_secret"}


def test_text_and_uploads_past_a_limit(url):
    async def overdo(tab):
        assert "limit of 0.2 MB" in (await tab.paste("é" * 100_001))["result"]["problem"]
        assert "limit of 0.2 MB" in (await tab.paste("a" * 2_100_000))["error"]
        assert "limit of 2 MB" in (await tab.upload("corpus", {"a": b"a" * 2_000_001}))["error"]
        many = {f"{number}.txt": b"a" for number in range(201)}
        assert "keeps 200 of your files" in (await tab.upload("corpus", many))["error"]
        for number in range(5):
            assert "result" in await tab.upload("log", {str(number): b"a" * 2_000_000})
        assert "limit of 10 MB" in (await tab.upload("corpus", {"b": b"a"}))["error"]
        assert "head" in (await tab.paste("ours"))["result"]

    async def upload_tokenizer(tab):
        await tab.upload("chosen", {"tokenizer.json": b" " * 5_000_001})
        return await tab.open()

    visiting(url, overdo)
    shown = visiting(url, upload_tokenizer)
    assert "tokenizer.json is over the limit of 5 MB. For more, run tokviz on your own" in shown
    assert requests.put(f"{url}/_stcore/upload_file/a/b").text.startswith("Uploads have a route")


def test_a_batch_past_the_limit_is_refused_and_not_left_with_the_tab(url, monkeypatch):
    (choices := Choices()).batch.texts.set("ours " * 40_001)
    monkeypatch.setattr("benchmarks.tab.Choices", lambda: choices)
    shown = page_of(url, "model_input", input_view="Batch")
    assert "The text is over the limit of 0.2 MB." in shown
    assert '"pad_to": {"value"' in shown and '"value": "ours ours' not in shown


def test_refusals_on_a_page_can_be_tried_again(machine, visit, tmp_path):
    # The server lacks room, and memory, until a file of that name is there.
    script = f"""
import os
from tokviz.app.state import visitors, workload
from tokviz.cli import main
def refuse(name, message):
    if not os.path.exists({str(tmp_path)!r} + name):
        raise workload.BusyError(message)
def check_room(came=[]):  # The last place goes between the greeting and its answer.
    came.append(True)
    if came[1:]:
        refuse("/room", "Full.")
visitors.check_room = check_room
workload.check_memory = lambda needed=0: refuse("/memory", "No memory.")
main()
"""
    command = [sys.executable, "-c", script, *SERVE[3:], *HOSTS]
    with harness.running(command, "--port", environment=machine) as app:
        page = visit("model_input", app.url)
        for name, message in (("room", "Full."), ("memory", "No memory.")):
            expect(page.get_by_text(message)).to_be_visible()
            (tmp_path / name).touch()
            page.get_by_role("button", name="Try again").click()
        expect(page.get_by_test_id("token").first).to_be_visible()

        (tmp_path / "memory").unlink()
        shown = page_of(app.url, "corpus", chosen="llama-3", compared=["ours.json", "llama-3"])
        assert "No memory." in shown and "More measures" in shown
        assert "No memory." in page_of(app.url, "check", chosen="llama-3")


def test_a_job_gives_its_result_or_its_refusal(url):
    async def profile(tab):
        await tab.upload("corpus", {"a.txt": b"ours ours ours"})
        shown = await tab.open("corpus")
        assert "What extending would save" not in shown and "More measures" in shown
        await tab.upload("corpus", {"b.txt.gz": gzip.compress(b"ours " * 1_100_000)})
        assert "b.txt.gz, unpacked, is over the limit of 5 MB" in await tab.open("corpus")

    visiting(url, profile, compared=["ours.json"])
    assert "of 15 checks. Not checked" in page_of(url, "check")


def test_a_chat_template_runs_within_its_limits(url):
    body = json.dumps({"messages": [{"role": "user", "content": "Hi"}]})
    file = tokviz.train("own " * 9, "bpe", 259).file

    async def write_with(tab, template):
        await tab.upload("request_model", {"tokenizer.json": file, "chat_template.jinja": template})
        await tab.open("model_input")
        return (await tab.paste(body, "request", "Request"))["result"]

    async def write(tab):
        assert "head" in await write_with(tab, b"{{ messages[0].content }}")
        found = await write_with(tab, b"{{ (messages[0].content * 200000000) | length }}")
        assert "over the limit" in found["problem"]

    visiting(url, write)


def test_the_operator_sets_the_memory(machine):
    little = machine | {"TOKVIZ_MEMORY_MB": "200"}
    with harness.running([*SERVE, *HOSTS], "--port", environment=little) as app:
        assert "no memory free" in page_of(app.url)
