from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from benchmarks import harness
from tests.app.outages import Site
from tests.support import load

FLAGS = [
    # A context's tabs share one process, and so the scripts that it has compiled.
    "--process-per-site",
    # A tab lives for seconds, which repays neither optimizing its code nor tidying its heap.
    "--js-flags=--no-opt --no-maglev --no-flush-bytecode --no-memory-reducer --single-threaded-gc"
    " --min-semi-space-size=32 --initial-old-space-size=512",
]


@pytest.fixture(scope="package")
def browser():
    with harness.chromium(["chromium-headless-shell"], FLAGS) as found:
        if found is None:
            pytest.skip("needs Chromium on PATH, or `playwright install chromium`")
        yield found


@pytest.fixture(scope="package")
def app():
    for name in ("gemini-1.5", "gpt2", "t5", "bert"):
        load(name)
    with harness.running() as started:
        yield started


@pytest.fixture(scope="package")
def site(app):
    """Another app, for tests that take it away from a page."""
    with closing(Site()) as started:
        yield started


def new_context(browser, **options):
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
    context.add_init_script(path=Path(__file__).with_name("activity.js"))
    return context


@pytest.fixture(scope="package")
def blank_tab(browser, app):
    """Keeps a context and its process from test to test, which halves the cost of a visit."""
    with new_context(browser) as context:
        tab = context.new_page()
        tab.goto(f"{app.url}/_stcore/health")
        yield tab


@pytest.fixture
def visit(browser, app, blank_tab):
    """Open a page as a new visitor. No script may fail, and no request may leave the machine.

    A test's first visitor borrows the kept context. To change a context, as `page.clock` does,
    give any of its options: that visitor, like each later one, has a context of their own.
    """
    faults, kept = [], blank_tab.context

    def note_request(request):
        if request.url.startswith("http") and urlsplit(request.url).hostname != "127.0.0.1":
            faults.append(request.url)

    def clear_kept(origin):
        for page in kept.pages[1:]:
            page.close()
        session = kept.new_cdp_session(blank_tab)
        session.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"})
        session.detach()

    def open_page(path="", url=app.url, width=1280, height=900, **options):
        address = path if "://" in path else f"{url}/{path}"
        if options or kept.pages != [blank_tab]:
            page = stack.enter_context(new_context(browser, **options)).new_page()
        else:
            page = kept.new_page()
            stack.callback(clear_kept, f"http://{urlsplit(address).netloc}")
        page.set_viewport_size({"width": width, "height": height})
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: dialog.type == "beforeunload" or faults.append(dialog))
        page.on("request", note_request)
        page.goto(address)
        return page

    with ExitStack() as stack:
        yield open_page
    assert faults == []
