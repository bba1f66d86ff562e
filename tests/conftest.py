import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.hub_server import Hub
from tests.support import SHARED

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("TOKVIZ_EXAMPLES", 40)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# With vocabularies and PyTorch on the heap, frequent collections are slow.
gc.set_threshold(50_000)
# The cores are busy with other tests, and a waiting thread of these pools spins.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

SLOWEST = ["app", "test_docs.py", "core"]


def pytest_configure(config):
    """Keep tests out of the user's own folders. Downloads are kept from one run to the next."""
    folder = Path(config.cache.mkdir("tokviz"))
    os.environ["TOKVIZ_CACHE"] = str(folder / "cache")
    os.environ["HF_HUB_CACHE"] = str(folder / "hub")
    os.environ["TIKTOKEN_CACHE_DIR"] = str(folder / "tiktoken")
    os.environ["OLLAMA_MODELS"] = str(folder / "ollama")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # It has a request and a cached file of its own.
    vocabularies = SHARED / "vocabularies"
    os.environ["TOKVIZ_MODELS"] = str(vocabularies if vocabularies.is_dir() else folder / "models")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Under xdist, keep together the tests that share what they load, and start the slowest first.

    Browser tests often wait, so all workers but one take a share of them, and the last one keeps
    the cores busy with the rest.
    """
    if not (workers := int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 0))):
        return

    def part(item):
        return item.nodeid.split("/")[1].partition("::")[0]

    items.sort(key=lambda item: [*SLOWEST, part(item)].index(part(item)))
    files = list(dict.fromkeys(item.path for item in items))
    for item in items:
        number = files.index(item.path)
        group = f"app{number % max(workers - 1, 1)}" if part(item) == "app" else number
        item.add_marker(pytest.mark.xdist_group(str(group)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, and in CI a skip is a failure: {report.longrepr[2]}"
    return report


@pytest.fixture
def empty_folders(tmp_path, monkeypatch):
    """A machine that has downloaded nothing."""
    from huggingface_hub import constants

    monkeypatch.setenv("TOKVIZ_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TOKVIZ_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "tiktoken"))
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path / "ollama"))
    (tmp_path / "models").mkdir()
    yield tmp_path
    shutil.rmtree(tmp_path, ignore_errors=True)


@pytest.fixture
def hub(empty_folders, monkeypatch):
    from huggingface_hub import constants, file_download, hf_hub_url

    server = Hub()
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    # Before version 1, huggingface_hub keeps a second copy.
    monkeypatch.setattr(file_download, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HUB_CACHE", str(empty_folders / "hub"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    assert hf_hub_url("a/b", "c").startswith(server.url)
    yield server
    server.shutdown()
    server.server_close()
