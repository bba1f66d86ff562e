"""The app in Chromium, against the barest Streamlit apps."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from playwright.sync_api import Browser, Page, expect

import tokviz
from benchmarks import harness, texts
from benchmarks.measuring import Row, under, within

_EDITS = 15
_COMPARED = ("gemini-1.5", "o200k_base", "gpt2", "t5")
# From the event to the frame after the total changes.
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
      requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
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


def _edits(browser: Browser, url: str, kind: str, size: int) -> list[float]:
    text = texts.fresh(kind, size).replace("\r", "").encode()[:size].decode(errors="ignore")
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


def _upload(page: Page, text: str) -> float:
    page.get_by_role("radio", name="File").click()
    page.wait_for_timeout(1000)
    page.get_by_test_id("editor").evaluate(_ARM, "change")
    page.locator(".st-key-file-input input[type=file]").set_input_files(
        {"name": "text.txt", "mimeType": "text/plain", "buffer": text.encode()}
    )
    elapsed = page.evaluate("timing")
    _expect_total(page, text)
    return elapsed


def editing() -> Iterator[Row]:
    bare_command = (*harness.STREAMLIT_RUN, "benchmarks/bare_app.py")
    with open_browser() as browser, harness.running(bare_command) as bare, harness.running() as app:
        floors = {size: _edits(browser, bare.url, "prose", size) for size in (1000, 10_000)}
        floor, peer = floors[1000], "bare component, 1 KB"
        for size, times in floors.items():
            for kind in texts.KINDS:
                ours = _edits(browser, app.url, kind, size)
                yield within(
                    f"Edit to paint, {size // 1000} KB of {kind}",
                    ours,
                    "bare component",
                    times,
                    1.3,
                )
        for kind in texts.KINDS:
            yield within(
                f"Edit to paint, 100 KB of {kind}",
                _edits(browser, app.url, kind, 100_000),
                peer,
                floor,
                2,
            )
        url = f"{app.url}/compare?m=" + "&m=".join(_COMPARED)
        yield within(
            "Compare, four tokenizers, edit at 10 KB",
            _edits(browser, url, "prose", 10_000),
            peer,
            floor,
            2,
        )
        for name, give in (("Paste", _paste), ("Upload", _upload)):
            times = []
            for kind in texts.KINDS:
                with _visit(browser, app.url) as page:
                    text = texts.fresh(kind, 10**6).replace("\r", "").encode()[: 10**6]
                    times.append(give(page, text.decode(errors="ignore")))
            yield within(f"{name} of 1 MB, to the tokens and the total", times, peer, floor, 15)


def scrolling() -> Iterator[Row]:
    with open_browser() as browser, harness.running() as app:
        nodes = []
        for size in (500_000, 5_000_000):
            with _visit(browser, app.url) as page:
                _upload(page, texts.fresh("prose", size))
                page.get_by_test_id("token").first.hover()
                page.wait_for_timeout(1000)
                page.evaluate(_WATCH_FRAMES)
                counts = []
                for step in range(150):
                    page.mouse.wheel(0, size if step % 25 == 24 else 240)
                    page.mouse.move(100 + 5 * step, 500)
                    page.wait_for_timeout(16)
                    counts.append(
                        page.locator(".scroller").evaluate(
                            "node => node.querySelectorAll('*').length"
                        )
                    )
                frames = page.evaluate("frames_")
                nodes.append(median(counts))
        yield under("Scrolling and hovering over 5 MB, the longest frame", max(frames), 50)
        ratio = nodes[1] / nodes[0]
        yield Row(
            "Nodes drawn, 5 MB",
            f"{nodes[1]:,.0f}",
            f"0.5 MB: {nodes[0]:,.0f}",
            f"{ratio:.2f}×",
            "no growth",
            ratio < 1.5,
        )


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
        yield within(
            "Process start to the first tokens", ours, "an empty Streamlit app", theirs, 1.5
        )
        times = []
        for _ in range(3):
            with harness.running() as app, _visit(browser, f"{app.url}/?m=gemma-3") as page:
                start = time.perf_counter()
                page.get_by_role("link", name="Vocabulary").click()
                _wait_for(page, ".lists .row")
                _wait_for(page, '[data-testid="stDataFrame"] canvas')
                times.append(1000 * (time.perf_counter() - start))
        yield under("Vocabulary page, 262,144 entries, first visit", median(times), 1000)


def _wait_for(page: Page, selector: str) -> None:
    # Playwright's own waiting backs off to half a second between looks.
    while not page.locator(selector).count():
        time.sleep(0.02)
