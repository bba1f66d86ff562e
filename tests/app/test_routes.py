"""A message is checked before it is used, and a fault of ours is never blamed on it."""

import json

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from tests.support import load
from tokviz.app.server import live_view, routes
from tokviz.app.state.choices import Choices
from tokviz.app.state.workspace import WORKSPACES, Subject, Workspace

VIEW = {"subject": "tokens", "drafts": ["Text"], "revision": 0, "indices": [0], "order": None}
VIEW |= {"changes": {"Text": {"inserted": "my secret"}}}


@pytest.fixture
def post(monkeypatch):
    workspace = Workspace(Choices())
    workspace.subject = Subject("tokens", (load("gpt2"),), ("Text",))
    monkeypatch.setitem(WORKSPACES, workspace.key, workspace)
    client = TestClient(Starlette(routes=routes.ROUTES))

    def send(action, message, attached=""):
        content = json.dumps({"key": workspace.key, **message}) + attached
        return client.post(f"{routes.PATH}/{action}", content=content)

    return send


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("view", {}),
        ("view", VIEW | {"key": ["a list"]}),
        ("view", VIEW | {"indices": [-1]}),
        ("view", VIEW | {"drafts": ["Other"]}),
        ("view", VIEW | {"changes": {"Text": {"inserted": "", "replacing": ["v", 1]}}}),
        ("explain", {"revision": 0, "position": "first"}),
        ("hello", {"memory": {"key": 5}, "link": None, "needs": []}),
        ("export", {}),
        ("upload", {"destination": "corpus", "listed": [], "files": []}),
    ],
)
def test_a_malformed_message_is_refused(post, action, message, caplog):
    assert post(action, message).status_code == 400
    assert not caplog.records


def test_a_place_past_the_end_is_no_fault(post, caplog):
    answer = post("view", VIEW).json()["result"]
    change = {"inserted": "", "replacing": [answer["versions"]["Text"], 0, 99]}
    assert post("view", VIEW | {"changes": {"Text": change}}).json()["result"] == {"isStale": True}
    asked = post("explain", {"revision": answer["revision"], "position": 99})
    assert asked.json() == {"error": "The text has no such token."}
    assert not caplog.records


@pytest.mark.parametrize("fault", [ValueError, KeyError, TypeError])
def test_our_own_fault_is_logged_without_the_visitors_text(post, fault, monkeypatch, caplog):
    def fail(_, name, change):
        raise fault(change["inserted"])

    monkeypatch.setattr(live_view, "_apply", fail)
    reply = post("view", VIEW)
    assert reply.status_code == 500 and fault.__name__ in reply.json()["error"]
    assert fault.__name__ in caplog.text and "live_view.py" in caplog.text
    assert "secret" not in caplog.text


def test_a_file_over_the_limit_is_refused_before_it_is_sent(post):
    files = [{"path": "big.txt", "size": 10**10, "sent": 0}]
    reply = post("upload", {"destination": "corpus", "listed": [], "files": files}, "\n")
    assert reply.json()["error"].startswith("big.txt is over the limit of 200 MB")


def test_only_an_edit_to_a_text_is_answered_without_a_thread(post):
    version = post("view", VIEW).json()["result"]["versions"]["Text"]
    edit = VIEW | {"key": next(reversed(WORKSPACES))}
    edit["changes"] = {"Text": {"inserted": "s", "replacing": [version, 0, 0]}}
    assert routes._is_quick(json.dumps(edit))
    assert not routes._is_quick(json.dumps(edit | {"subject": "request", "drafts": ["Request"]}))
