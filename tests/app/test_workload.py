"""Strangers share the server's time and memory, and leave nothing behind."""

import ctypes
import gc
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from unittest.mock import Mock

import psutil
import pytest

import tokviz
from tests.analysis.prompts.support import prompt_text
from tests.support import file_of, load
from tokviz import limits
from tokviz.analysis.lint import look_alikes
from tokviz.analysis.prompts.formats import template
from tokviz.app.state import cache, checkups, forgetting, jobs, visitors, workload
from tokviz.app.state.checkups import checkup
from tokviz.app.state.choices import Choices
from tokviz.app.state.workload import BusyError, Share, for_visitor
from tokviz.app.state.workspace import WORKSPACES, Workspace
from tokviz.loading import kept


@pytest.fixture(autouse=True)
def for_strangers(monkeypatch):
    monkeypatch.setattr(limits, "serves_strangers", True)
    monkeypatch.setattr(limits, "STRANGER_QUEUE_SECONDS", 0.01)
    monkeypatch.setattr(limits, "STRANGERS_MEMORY_BYTES", 10**12)


@contextmanager
def another_visitor_in(turn):
    began, done = threading.Event(), threading.Event()

    def work():
        with for_visitor(Share()), turn():
            began.set()
            done.wait()

    (thread := threading.Thread(target=work)).start()
    began.wait()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_one_job_at_a_time_and_other_work_goes_on():
    with for_visitor(Share()):
        with (
            another_visitor_in(workload.turn_for_a_job),
            workload.turn_to_load(),
            pytest.raises(BusyError, match="another visitor's job"),
        ):
            jobs.run(sum, [1, 2])
        assert jobs.run(sum, [1, 2]) == 3


def as_visitors(work, shares):
    def visit(share):
        with for_visitor(share):
            return work()

    with ThreadPoolExecutor(len(shares)) as pool:
        return list(pool.map(visit, shares))


def test_those_who_want_one_tokenizer_wait_for_one_load(monkeypatch):
    monkeypatch.setattr(kept, "one_at_a_time", workload.one_at_a_time)
    monkeypatch.setattr(kept, "turn_to_load", workload.turn_to_load)
    monkeypatch.setattr(kept, "_latest", {})
    tokenizer, loads, shares = load("bert"), [], [Share() for _ in range(5)]
    for share in shares:
        share.add(40)  # Too much for a job.

    def slow_load():
        loads.append(time.sleep(0.1))
        return tokenizer

    assert as_visitors(lambda: kept.once(slow_load, slow_load), shares) == [tokenizer] * 5
    assert len(loads) == 1


def test_a_shared_result_is_made_once_though_room_is_made_meanwhile(monkeypatch):
    monkeypatch.setattr(cache, "SHARED", cache.defaultdict(dict))
    made = []

    def make():
        made.append(time.sleep(0.1))
        cache.SHARED.clear()

    as_visitors(lambda: cache.Cache().get(make), [Share() for _ in range(5)])
    assert len(made) == 1


def test_the_wait_for_a_shared_result_has_an_end(monkeypatch):
    monkeypatch.setattr(limits, "STRANGER_JOB_SECONDS", 0.01)
    with (
        another_visitor_in(lambda: workload.one_at_a_time((None, list, ()))),
        for_visitor(Share()),
        pytest.raises(BusyError, match="still working on this"),
    ):
        cache.Cache().get(list)


def test_a_visitors_earlier_run_isnt_taken_for_anothers():
    own, made = cache.Cache(), []

    def job(name):
        with workload.turn_for_a_job():
            made.append(name)
            time.sleep(0.1)

    names = iter("aab")
    as_visitors(lambda: own.get(job, next(names)), [Share()] * 3)
    assert sorted(made) == ["a", "b"]


def test_a_crowded_moment_doesnt_fail_a_servers_template_for_good(monkeypatch, tmp_path):
    (tmp_path / "tokenizer.json").write_bytes(tokviz.train("ours " * 9, "bpe", 259).file)
    (tmp_path / "chat_template.jinja").write_text("{{ messages[0].content }}")
    tokenizer, request = tokviz.load(tmp_path), [{"role": "user", "content": "Hi"}]
    with monkeypatch.context() as crowded:
        crowded.setattr(template, "time", Mock(monotonic=count(step=60).__next__))
        with pytest.raises(tokviz.TokvizError, match="stopped at the limit"):
            tokviz.chat(request, tokenizer)
    assert prompt_text(tokenizer, request) == "Hi"


def test_a_check_names_none_of_the_servers_folders(tmp_path):
    (tmp_path / "tokenizer.json").write_bytes(tokviz.train("ours " * 9, "bpe", 259).file)
    (tmp_path / "model.safetensors").write_bytes(b"damaged")
    found = str(checkups.checkup(tokviz.load(tmp_path), show=id).to_dict())
    assert f"embeddings from {tmp_path.name}" in found and str(tmp_path) not in found


def test_a_visitor_who_has_used_their_share_waits_alone(monkeypatch):
    greedy, now = Share(), time.monotonic()
    greedy.add(40)
    with for_visitor(greedy), pytest.raises(BusyError, match="Try again in 41 seconds"):
        jobs.run(sum, [])
    greedy.add(30)
    with pytest.raises(BusyError, match="your share"), for_visitor(greedy):
        pass
    with for_visitor(Share()), workload.turn_to_work():
        pass
    monkeypatch.setattr(time, "monotonic", lambda: now + 170)
    with for_visitor(greedy), workload.turn_to_work():
        assert 27 < greedy.add(0) < 30


def test_a_job_is_stopped_at_the_limit_of_time(monkeypatch):
    monkeypatch.setattr(limits, "STRANGER_JOB_SECONDS", 0.2)
    before = psutil.Process().children()
    with for_visitor(Share()), pytest.raises(BusyError, match=r"limit of 0\.2 seconds"):
        jobs.run(time.sleep, 60)
    assert psutil.Process().children() == before


def fill_memory():
    filled = b"x" * (700 * limits.MEGABYTE)
    time.sleep(60)
    return len(filled)


def test_a_job_is_stopped_or_never_started_when_memory_is_short(monkeypatch):
    made_room = []
    monkeypatch.setattr(workload, "make_room", lambda: made_room.append(True))
    used = limits.STRANGERS_MEMORY_BYTES - workload.free_bytes()
    for free in (700, 200):
        monkeypatch.setattr(limits, "STRANGERS_MEMORY_BYTES", used + free * limits.MEGABYTE)
        with for_visitor(Share()), pytest.raises(BusyError, match="no memory free"):
            jobs.run(fill_memory)
    assert made_room


def test_a_jobs_result_has_the_servers_own_tokenizers_and_equals_the_librarys():
    tokenizers, corpus, seen = [load("gpt2"), load("bert")], {"a.txt": b"Hello there"}, []
    tokenizers.append(tokviz.Tokenizer("renamed", load("gpt2").engine, load("gpt2").origin))
    with for_visitor(Share()):
        found = jobs.run(
            tokviz.profile, tokviz.Corpus(corpus), tokenizers, progress=lambda *at: seen.append(at)
        )
    assert [profile.tokenizer for profile in found] == tokenizers and seen[-1] == (11, 11)
    assert found.to_dict() == tokviz.profile(tokviz.Corpus(corpus), tokenizers).to_dict()


def test_a_checks_findings_come_in_steps_and_only_for_the_first_visitor(tmp_path):
    """A page may skip a step, since Streamlit sends only the last of those that come together."""
    (path := tmp_path / "own.json").write_bytes(tokviz.train("ours " * 9, "bpe", 259).file)
    first, second = [], []
    for steps in (first, second):
        with for_visitor(Share()):
            found = cache.Cache().get(checkup, tokviz.load(path), show=steps.append)
        assert found.to_dict() == tokviz.check(path).to_dict()
    assert [len(step.pending) for step in first] == [11, 4, 3, 2, 1] and second == []


def test_a_full_server_says_so(monkeypatch):
    class Runtime:
        instance = classmethod(lambda cls: cls)
        is_active_session = staticmethod("here".__eq__)

    monkeypatch.setattr(visitors, "Runtime", Runtime)
    monkeypatch.setattr(limits, "STRANGERS", 1)
    monkeypatch.setitem(WORKSPACES, "key", workspace := Workspace(Choices()))
    workspace.sessions = {"reloading"}
    visitors.check_room()
    workspace.sessions = {"here"}
    with pytest.raises(BusyError, match="This server is full"):
        visitors.admit(visitors.Greeting("new"), None)


def test_only_results_with_nothing_of_a_visitors_are_shared(monkeypatch):
    monkeypatch.setattr(cache, "SHARED", cache.defaultdict(dict))
    own = tokviz.train("secret " * 9, "bpe", 259).tokenizer
    uploaded = tokviz.loading.load_files({"tokenizer.json": file_of("bert").read_bytes()})
    extended = tokviz.extend(["zqxsecret " * 99] * 9, "gpt2", 1).tokenizer
    first, second = cache.Cache(), cache.Cache()
    for argument, is_shared in [
        ((None, load("gpt2")), True),
        *(((private, load("gpt2")), False) for private in (own, uploaded, extended, "text")),
    ]:
        first.get(len, argument)
        assert (second.peek(len, argument) is not None) == is_shared


def test_engines_and_words_go_with_the_last_visitor(monkeypatch, tmp_path):
    for name in ("_latest", "_in_use"):  # Other tests keep theirs.
        monkeypatch.setattr(kept, name, type(getattr(kept, name))())
    monkeypatch.setattr(forgetting, "WORKSPACES", visitors_ := {})
    (path := tmp_path / "own.json").write_bytes(tokviz.train("ours " * 9, "bpe", 259).file)
    for last_seen in (-1e9, time.monotonic()):
        workspace = Workspace(Choices())
        workspace.last_seen, visitors_[workspace.key] = last_seen, workspace
    engine = weakref.ref(tokviz.load(path).engine)
    cache.Cache().get(lambda tokenizer: tokviz.lint("pаssword", tokenizer), tokviz.load(path))
    caches = [value for value in vars(look_alikes).values() if hasattr(value, "cache_info")]

    for is_last in (False, True):
        assert forgetting._forget_expired()
        gc.collect()
        assert (engine() is None) == is_last
        assert any(each.cache_info().currsize for each in caches) != is_last
        workspace.last_seen = -1e9


def test_a_bpe_keeps_no_words_with_its_threads(monkeypatch):
    class Heap(ctypes.Structure):
        _fields_ = [("others", ctypes.c_size_t * 7), ("used", ctypes.c_size_t * 3)]

    (heap := ctypes.CDLL(None).mallinfo2).restype = Heap
    file, growth = {"tokenizer.json": tokviz.train("ours " * 9, "bpe", 259).file}, {}
    text = " ".join("".join(chr(97 + int(d)) for d in str(n)) * 9 for n in range(5_000))
    for is_for_strangers in (False, True):
        monkeypatch.setattr(limits, "serves_strangers", is_for_strangers)
        engine = tokviz.loading.load_files(file).engine
        before = heap().used[0]
        engine.tokenizer.encode(text)
        growth[is_for_strangers] = heap().used[0] - before
    assert growth[True] < len(text) < growth[False]
