"""A server for strangers, with 100 visitors typing while one does the heaviest things allowed."""

import asyncio
import gzip
import json
import os
import random
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, cycle
from statistics import median, quantiles

import psutil

import tokviz
from benchmarks import harness, texts
from benchmarks.measuring import Row
from benchmarks.tab import Tab, new_tab
from tokviz import limits

_SERVE = (sys.executable, "-m", "tokviz", "serve", "--no-browser", "--allow-host=127.0.0.1")
_VISITORS = 100
_SECONDS = 60 * float(os.environ.get("TOKVIZ_LOAD_MINUTES") or 10)
# Sixty words a minute. In each pause, the page asks for the findings.
_SECONDS_A_KEY, _KEYS_A_PHRASE, _PAUSE_SECONDS = 0.2, 20, 1
_TYPED_UNDER = ("gemini-1.5", "o200k_base", "gpt2", "t5")


class _Load:
    def __init__(self, app: harness.App) -> None:
        self._url, self._server = app.url, psutil.Process(app.pid)
        self._ends = time.monotonic() + _SECONDS
        self._prose = texts.fresh("prose", 5_000_000)
        self.keys: list[float] = []
        # Those of them that were pressed while the heavy visitor was being served.
        self.keys_beside_jobs: list[float] = []
        self.visits, self.refused_keys = 0, 0
        self.heavy: Counter[str] = Counter()
        # The server's own, and with the processes that it has started, in megabytes.
        self.memory: list[tuple[float, float]] = []

    def _goes_on(self) -> bool:
        return time.monotonic() < self._ends

    async def _phrase(self, tab: Tab, phrase: str) -> None:
        due = time.perf_counter()
        for character in phrase:
            await asyncio.sleep(due - time.perf_counter())
            reply = await tab.press(character)
            # From when it was due, so a key that waits behind another counts as slow too.
            self.keys.append(1000 * (time.perf_counter() - due))
            self.refused_keys += "head" not in reply.get("result", {})
            due += _SECONDS_A_KEY
        await asyncio.gather(
            tab.post("findings", revision=tab.revision), asyncio.sleep(_PAUSE_SECONDS)
        )

    async def typist(self, seed: int) -> None:
        """Each stays for about a minute, and then another comes."""
        chance = random.Random(seed)
        await asyncio.sleep(chance.uniform(0, 20))
        while self._goes_on():
            async with new_tab(self._url, chosen=chance.choice(_TYPED_UNDER)) as tab:
                await tab.open()
                at = chance.randrange(len(self._prose) - 20_000)
                await tab.paste(self._prose[at : at + 10_000])
                self.visits += 1
                for start in range(at, at + chance.randint(6, 18) * _KEYS_A_PHRASE, _KEYS_A_PHRASE):
                    if self._goes_on():
                        await self._phrase(tab, self._prose[start : start + _KEYS_A_PHRASE])

    async def heavy_visitor(self, tokenizer: bytes) -> None:
        """Without a pause, and with new files each time, so that no result is kept."""
        turns = ({"role": role, "content": "Hi"} for role in ("user", "assistant"))
        row = json.dumps({"messages": list(turns)}) + "\n"
        most_rows = limits.FOR_STRANGERS["UNPACKED_UPLOAD_BYTES"] // len(row)
        compared = [*_TYPED_UNDER, "llama-3", "qwen-3"]
        async with new_tab(self._url, compared=compared) as tab:
            await tab.open()
            for number, page in zip(count(), cycle(["corpus", "check"])):
                if not self._goes_on():
                    return
                first_key = len(self.keys)
                if page == "check":
                    await tab.upload("chosen", {f"{number}.json": tokenizer + b" " * number})
                else:
                    rows = row * (most_rows - number)
                    packed = await asyncio.to_thread(gzip.compress, rows.encode())
                    await tab.upload("corpus", {f"{number}.jsonl.gz": packed})
                shown = await tab.open(page)
                if "was stopped" in shown or "Try again" not in shown:
                    self.heavy["stopped" if "was stopped" in shown else "done"] += 1
                    self.keys_beside_jobs += self.keys[first_key:]
                else:
                    self.heavy["refused"] += 1
                    await asyncio.sleep(1)

    async def watch_memory(self) -> None:
        while self._goes_on():
            with suppress(psutil.NoSuchProcess):
                # Finding them takes milliseconds, which the keys would otherwise wait for.
                tree = (self._server, *await asyncio.to_thread(self._server.children, True))
                sizes = [process.memory_info().rss for process in tree]
                self.memory.append((sizes[0] / limits.MEGABYTE, sum(sizes) / limits.MEGABYTE))
                if sum(sizes) > limits.STRANGERS_MEMORY_BYTES:  # As a container would.
                    self._server.kill()
                    raise SystemExit("The server went over its cap on memory.")
            await asyncio.sleep(0.25)


async def _run(app: harness.App) -> _Load:
    tokenizer = tokviz.load("gpt2").origin.read_file() or b""
    async with new_tab(app.url, compared=list(_TYPED_UNDER)) as first:
        await first.open("compare")
    load = _Load(app)
    typists = map(load.typist, range(_VISITORS))
    await asyncio.gather(load.watch_memory(), load.heavy_visitor(tokenizer), *typists)
    return load


def typing() -> Iterator[Row]:
    with harness.running([*_SERVE, "--allow-host=tokens.test"], "--port") as app:
        load = asyncio.run(_run(app))
    yield Row("Visits, and keys that were refused", f"{load.visits:,} and {load.refused_keys}")
    for what, keys in (("All", load.keys), ("While a job ran", load.keys_beside_jobs)):
        centiles = quantiles(keys, n=100)
        times = (centiles[49], centiles[94], centiles[98], max(keys))
        job = f"{what}, {len(keys):,} keys: median, 95th and 99th percentiles, slowest"
        yield Row(job, ", ".join(f"{ms:,.0f} ms" for ms in times))
    tenth = len(load.memory) // 10
    levels = (load.memory[at * tenth : (at + 1) * tenth] for at in range(10))
    own = ", ".join(f"{median(own for own, _ in level):,.0f}" for level in levels)
    yield Row("The server's memory in each tenth of the run", f"{own} MB")
    yield Row("The peak, with its jobs", f"{max(all_ for _, all_ in load.memory):,.0f} MB")
    yield Row("Heavy jobs", ", ".join(f"{number} {how}" for how, number in load.heavy.items()))


GROUPS = (typing,)
