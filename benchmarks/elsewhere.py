"""Time a peer that can't be imported beside today's tokviz. This runs as a script.

Its arguments are the peer, a tokenizer, a text file and a number of runs. It prints JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def _timed(work: Callable[[Any], Any], given: Any, total: Callable[[Any], int]) -> list[float]:
    start = time.perf_counter()
    result = work(given)
    return [1000 * (time.perf_counter() - start), total(result)]


def _tokenizers(path: str, text: str) -> dict[str, list[float]]:
    import tokenizers

    def new() -> Any:
        compiled = tokenizers.Tokenizer.from_file(path).compile()
        compiled.encode_batch(["Ready to start."] * 1000)
        return compiled

    one, many = new(), new()
    rows = [text[start : start + 200] for start in range(0, len(text), 200)]
    return {
        "text": _timed(lambda given: one.encode(given, add_special_tokens=False), text, len),
        "rows": _timed(
            lambda given: many.encode_batch(given, add_special_tokens=False),
            rows,
            lambda found: sum(map(len, found)),
        ),
    }


def _tokviz(name: str, text: str) -> dict[str, list[float]]:
    import tokviz

    tokenizer = tokviz.load(name)
    tokenizer.tokenize("Ready to start. " * 9000)
    return {"text": _timed(tokenizer.count, text, int)}


if __name__ == "__main__":
    peer, tokenizer, file, runs = sys.argv[1:]
    run = {"tokenizers": _tokenizers, "tokviz": _tokviz}[peer]
    print(json.dumps([run(tokenizer, Path(file).read_text("utf-8")) for _ in range(int(runs))]))
