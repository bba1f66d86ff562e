import time
from types import SimpleNamespace

import pytest


@pytest.fixture(autouse=True)
def no_waiting_between_tries(monkeypatch):
    for module in ("utils._http", "file_download"):
        quick = SimpleNamespace(**{**vars(time), "sleep": lambda seconds: None})
        monkeypatch.setattr(f"huggingface_hub.{module}.time", quick)


@pytest.fixture
def go_offline(monkeypatch):
    return lambda: monkeypatch.setenv("HF_HUB_OFFLINE", "1")
