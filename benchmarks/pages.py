"""The app in Chromium, against an empty Streamlit app."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from playwright.sync_api import Browser, Page, expect

import tokviz
from benchmarks import harness, texts
from benchmarks.measuring import Row, alone, by_time

_EDITS = 25
_EDITED_SIZES = (1000, 10_000, 100_000)
_COMPARED = ("gemini-1.5", "o200k_base", "gpt2", "t5")
# From the event until the document has the new total and tokens.
_ARM = """(editor, type) => {
  const root = editor.getRootNode();
  const total = () => root.querySelector('[data-testid="token-count"]')?.textContent;
  const before = total();
  window.timing = new Promise((done) => {
    let start;
    addEventListener(type, (event) => (start = event.timeStamp), { once: true, capture: true });
    const observer = new MutationObserver(() => {
      if (total() === before) return;
      observer.disconnect();
      done(performance.now() - start);
    });
    observer.observe(root, { subtree: true, childList: true, characterData: true });
  });
}"""
_WATCH_FRAMES = """() => {
  window.frames_ = [];
  let last = performance.now();
  const tick = (now) => { frames_.push(now - last); last = now; requestAnimationFrame(tick); };
  requestAnimationFrame(tick);
}"""


@contextmanager
def open_browser() -> Iterator[Browser]:
    with harness.chromium() as browser:
        if browser is None:
            raise SystemExit("These rows need Chromium on PATH, or `playwright install chromium`.")
        yield browser


@contextmanager
def _visit(browser: Browser, url: str) -> Iterator[Page]:
    with browser.new_context(
        viewport={"width": 1280, "height": 900}, permissions=["clipboard-read", "clipboard-write"]
    ) as context:
        page = context.new_page()
        page.goto(url)
        expect(page.get_by_test_id("token-count").first).not_to_be_empty(timeout=60_000)
        page.wait_for_timeout(1500)
        yield page


def _expect_total(page: Page, text: str) -> None:
    total = f"{tokviz.load().count(text):,}"
    expect(page.get_by_test_id("token-count").first).to_have_text(total, timeout=60_000)


def _paste(page: Page, text: str) -> float:
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.get_by_test_id("editor").press("ControlOrMeta+a")
    page.get_by_test_id("editor").evaluate(_ARM, "keydown")
    page.keyboard.press("ControlOrMeta+v")
    elapsed = page.evaluate("timing")
    _expect_total(page, text)
    return elapsed


def _fresh(size: int) -> str:
    return texts.fresh("prose", size).replace("\r", "").encode()[:size].decode(errors="ignore")


def _edits(browser: Browser, url: str, text: str) -> list[float]:
    with _visit(browser, url) as page:
        _paste(page, text)
        times = []
        for _ in range(_EDITS):
            page.wait_for_timeout(120)
            page.get_by_test_id("editor").evaluate(_ARM, "keydown")
            page.keyboard.press("7")  # Gemini makes a token of each digit.
            times.append(page.evaluate("timing"))
        _expect_total(page, text + "7" * _EDITS)
        return times


def editing() -> Iterator[Row]:
    with open_browser() as browser, harness.running() as app:
        compare = "/compare?m=" + "&m=".join(_COMPARED)
        jobs = [
            (f"Edit to updated document, {size // 1000} KB", "", size) for size in _EDITED_SIZES
        ]
        jobs.append(("The same on Compare, four tokenizers, 10 KB", compare, 10_000))
        for job, path, size in jobs:
            yield alone(job, median(_edits(browser, app.url + path, _fresh(size))))

        def paste(url: str) -> float:
            with _visit(browser, url) as page:
                return _paste(page, _fresh(10**6))

        times = [paste(app.url) for _ in range(3)]
        yield alone("Paste of 1 MB, to the tokens and the total", median(times))


def scrolling() -> Iterator[Row]:
    size = 5_000_000
    with open_browser() as browser, harness.running() as app, _visit(browser, app.url) as page:
        _paste(page, _fresh(size))
        page.get_by_test_id("token").first.hover()
        page.wait_for_timeout(1000)
        page.evaluate(_WATCH_FRAMES)
        for step in range(150):
            page.mouse.wheel(0, size if step % 25 == 24 else 240)
            page.mouse.move(100 + 5 * step, 500)
            page.wait_for_timeout(16)
        longest = max(page.evaluate("frames_"))
    yield alone("Scrolling and hovering over 5 MB, the longest frame", longest)


def request_editing() -> Iterator[Row]:
    with (
        open_browser() as browser,
        harness.running() as app,
        _visit(browser, f"{app.url}/model_input") as page,
    ):
        editor = page.get_by_test_id("editor")
        times: list[float] = []
        editor.evaluate(
            "area => area.setSelectionRange(...Array(2).fill(area.value.indexOf('shop')))"
        )
        editor.focus()
        for _ in range(_EDITS):
            editor.evaluate(_ARM, "keydown")
            page.keyboard.type("7;"[len(times) % 2])
            times.append(page.evaluate("timing"))
            page.wait_for_timeout(120)
    yield alone("Edit to updated parts, an agent's request", median(times))


def opening() -> Iterator[Row]:
    def start_to(browser: Browser, script: str, test_id: str) -> float:
        with browser.new_context() as context:
            page, start = context.new_page(), time.perf_counter()
            with harness.running((*harness.STREAMLIT_RUN, script)) as app:
                page.goto(app.url, wait_until="commit")
                _wait_for(page, f'[data-testid="{test_id}"]')
                return 1000 * (time.perf_counter() - start)

    with open_browser() as browser:
        pairs = [
            (
                start_to(browser, "app.py", "token"),
                start_to(browser, "benchmarks/empty_app.py", "stText"),
            )
            for _ in range(5)
        ]
        ours, theirs = zip(*pairs, strict=True)
        yield by_time("Process start to the first tokens", ours, "an empty Streamlit app", theirs)
        times = []
        for _ in range(3):
            with harness.running() as app, _visit(browser, f"{app.url}/?m=gemma-3") as page:
                start = time.perf_counter()
                page.get_by_role("link", name="Vocabulary").click()
                _wait_for(page, ".entry-table .row")
                times.append(1000 * (time.perf_counter() - start))
        yield alone("Vocabulary page, 262,144 entries, first visit", median(times))


def _wait_for(page: Page, selector: str) -> None:
    # Playwright's own waiting backs off to half a second between looks.
    while not page.locator(selector).count():
        time.sleep(0.02)


GROUPS = (editing, request_editing, scrolling, opening)
