"""Several visitors typing at once."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from statistics import quantiles

from benchmarks import harness, texts
from benchmarks.measuring import Row, by_time
from benchmarks.pages import open_browser
from tokviz.app.server.routes import PATH

# A fast typist: eight keys a second.
_SECONDS_A_KEY = 0.125


def _type(url: str, keys: int, visitor: tuple[int, str]) -> list[float]:
    """Send what a page sends. Ten browsers drawing on the server's cores would time themselves."""
    number, key = visitor
    text, times = texts.fresh("prose", 10_000), []
    change: dict[str, object] = {"inserted": text}
    message = {"key": key, "subject": "tokens", "drafts": ["Text"], "revision": 0}
    connection = HTTPConnection(url.removeprefix("http://"))
    due = time.perf_counter() + _SECONDS_A_KEY * (number * 0.37 % 1)
    for end in range(len(text), len(text) + keys):
        time.sleep(max(due - time.perf_counter(), 0))
        start = time.perf_counter()
        message |= {"changes": {"Text": change}, "indices": [0, 1], "order": None}
        connection.request("POST", f"{PATH}/view", json.dumps(message))
        answer = json.load(connection.getresponse())["result"]
        message["revision"] = answer["revision"]
        change = {"replacing": [answer["versions"]["Text"], end, end], "inserted": "7"}
        times.append(1000 * (time.perf_counter() - start))
        due += _SECONDS_A_KEY
    return times


def typing() -> Iterator[Row]:
    with open_browser() as browser, harness.running() as app:
        keys = []
        for _ in range(10):
            page = browser.new_page()
            with page.expect_request(f"**{PATH}/view") as request:
                page.goto(app.url)
            keys.append(json.loads(request.value.post_data or "")["key"])
        time.sleep(2)

        def type_together(visitors: int, count: int) -> float:
            with ThreadPoolExecutor(visitors) as pool:
                times = pool.map(partial(_type, app.url, count), enumerate(keys[:visitors]))
                return quantiles([ms for own in times for ms in own], n=20)[-1]

        type_together(10, 10)
        alone, together = type_together(1, 40), type_together(10, 60)
    yield by_time(
        "Ten visitors typing, 10 KB each, the server's 95th percentile",
        [together],
        "one visitor",
        [alone],
    )


GROUPS = (typing,)
