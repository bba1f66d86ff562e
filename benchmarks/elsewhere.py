"""Time tokenizers 1.0, which can't be imported beside tokviz. This runs as a script.

Its arguments are a tokenizer.json, a JSON file of texts and a number of runs. It prints each run's
milliseconds and total of tokens, as JSON.
"""

import json
import sys
import time
from pathlib import Path

import tokenizers


def _run(path: str, rows: list[str]) -> tuple[float, int]:
    compiled = tokenizers.Tokenizer.from_file(path).compile()
    compiled.encode_batch(["Ready to start."] * 1000)
    start = time.perf_counter()
    found = compiled.encode_batch(rows, add_special_tokens=False)
    return 1000 * (time.perf_counter() - start), sum(map(len, found))


if __name__ == "__main__":
    path, file, runs = sys.argv[1:]
    print(json.dumps([_run(path, json.loads(Path(file).read_bytes())) for _ in range(int(runs))]))
