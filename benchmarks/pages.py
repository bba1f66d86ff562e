"""The app in Chromium, beside a bare text area and an empty Streamlit app."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from playwright.sync_api import Browser, Page, expect

import tokviz
from benchmarks import harness, texts
from benchmarks.measuring import Row, alone, by_time, duration

_EDITS = 40
_BARE = """<textarea data-testid="editor" spellcheck="false"
  style="width: 1100px; height: 96px; font: 14px/1.5 monospace"></textarea>"""
# From the key until the end of the frame that has the new total and tokens, or else the new text.
_ARM = """(editor) => {
  const root = editor.getRootNode();
  const total = () => root.querySelector('[data-testid="token-count"]')?.textContent;
  const before = total();
  window.timing = new Promise((done) => {
    let start;
    addEventListener("keydown", (event) => (start = event.timeStamp), true);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => done(performance.now() - start);
    const afterFrame = () => requestAnimationFrame(() => port2.postMessage(0));
    if (before === undefined) return editor.addEventListener("input", afterFrame, { once: true });
    const observer = new MutationObserver(() => {
      if (total() === before) return;
      observer.disconnect();
      afterFrame();
    });
    observer.observe(root, { subtree: true, childList: true, characterData: true });
  });
}"""
# What shows that each page has a result.
_FIRST_RESULTS = {
    "Compare": ".block.lanes",
    "Vocabulary": ".entry-table .row",
    "Model input": ".part-list",
    "Corpus": "[data-testid=stDataFrame]",
    "Check": ".tv-verdict",
    "Train": ".st-key-merges .tokviz",
}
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
    page.get_by_test_id("editor").evaluate(_ARM)
    page.keyboard.press("ControlOrMeta+v")
    elapsed = page.evaluate("timing")
    _expect_total(page, text)
    return elapsed


def _fresh(size: int) -> str:
    return texts.fresh("prose", size).replace("\r", "").encode()[:size].decode(errors="ignore")


def _keys(page: Page) -> list[float]:
    times, chance = [], random.Random(0)
    for _ in range(_EDITS):
        page.get_by_test_id("editor").evaluate(_ARM)
        page.wait_for_timeout(chance.uniform(100, 150))  # So that keys fall anywhere in a frame.
        page.keyboard.press("7")  # Gemini makes a token of each digit.
        times.append(page.evaluate("timing"))
    return times


def editing() -> Iterator[Row]:
    jobs = [
        ("A key until its tokens are painted, 1 KB", "", 1_000),
        ("The same, 100 KB", "", 100_000),
        ("The same on Compare, four tokenizers, 10 KB", "/compare", 10_000),
    ]
    with open_browser() as browser, harness.running() as app:
        for job, path, size in jobs:
            text = _fresh(size)
            with _visit(browser, app.url + path) as page:
                _paste(page, text)
                ours = _keys(page)
                _expect_total(page, text + "7" * _EDITS)
                page.goto("about:blank")
                page.set_content(_BARE)
                page.get_by_test_id("editor").evaluate("(area, text) => area.value = text", text)
                page.get_by_test_id("editor").press("ControlOrMeta+End")
                yield by_time(job, ours, "a bare text area", _keys(page))
        with _visit(browser, app.url) as page:
            pastes = [_paste(page, _fresh(10**6)) for _ in range(5)]
        yield alone("A paste of 1 MB until its tokens are painted", median(pastes))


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
            editor.evaluate(_ARM)
            page.keyboard.type("7;"[len(times) % 2])
            times.append(page.evaluate("timing"))
            page.wait_for_timeout(120)
    yield alone("A key until the parts of an agent's request are painted", median(times))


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


def first_results() -> Iterator[Row]:
    """Each on a new server, for a visitor who has been on Inspect for 1.5 s, and then another."""
    with open_browser() as browser:
        for title, selector in _FIRST_RESULTS.items():
            times = []
            with harness.running() as app:
                for _ in range(2):
                    with _visit(browser, app.url) as page:
                        start = time.perf_counter()
                        page.get_by_role("link", name=title).click()
                        _wait_for(page, selector)
                        times.append(1000 * (time.perf_counter() - start))
                        expect(page.get_by_test_id("stSpinner")).to_have_count(0, timeout=60_000)
                        page.wait_for_timeout(500)
            yield Row(
                f"{title}'s first result, and a second visitor's", ", ".join(map(duration, times))
            )


def _wait_for(page: Page, selector: str) -> None:
    # Playwright's own waiting backs off to half a second between looks.
    while not page.locator(selector).count():
        time.sleep(0.02)


GROUPS = (editing, request_editing, scrolling, opening, first_results)
