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


@pytest.fixture
def hub(hub, monkeypatch):
    """Before version 1, huggingface_hub keeps a second copy of the address of a file."""
    from huggingface_hub import constants, file_download, hf_hub_url

    name = "HUGGINGFACE_CO_URL_TEMPLATE"
    monkeypatch.setattr(file_download, name, getattr(constants, name), raising=False)
    assert hf_hub_url("a/b", "c").startswith(hub.url)
    return hub
