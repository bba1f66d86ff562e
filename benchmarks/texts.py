"""Texts to time. Each call gives a stretch that this process hasn't been given before."""

import os
import sysconfig
from collections.abc import Iterator
from functools import cache
from itertools import count
from pathlib import Path
from pydoc_data.topics import topics

from benchmarks.harness import ROOT
from tokviz.analysis.corpus.premiums import sample_translations

KINDS = ("prose", "code", "multilingual")
_FOLDER = Path(os.environ.get("TOKVIZ_BENCH_TEXTS", ROOT.parent / "shared/texts"))
_calls = count(1)


def _python_files() -> Iterator[bytes]:
    """The source of Python and of the installed packages: real text that doesn't repeat."""
    for folder in dict.fromkeys(map(sysconfig.get_path, ("purelib", "stdlib"))):
        for path in sorted(Path(folder).rglob("*.py")):
            yield path.read_bytes().decode(errors="ignore").encode()


def write_code(path: Path, size: int) -> Path:
    """About `size` bytes of code. Beyond what is installed it repeats, too far apart to help."""
    with path.open("wb") as file:
        while file.tell() < size:
            for data in _python_files():
                file.write(
                    data[: max(size - file.tell(), 0)].decode(errors="ignore").encode() or b" "
                )
                if file.tell() >= size:
                    break
    return path


@cache
def _source(kind: str) -> str:
    if kind == "code":
        files = _python_files()
        return b"".join(data for data, _ in zip(files, range(1500), strict=False)).decode()
    if (path := _FOLDER / f"{kind}.txt").exists():
        return path.read_bytes().decode()
    print(f"{path} is missing. A short built-in text is repeated, which flatters tokviz.")
    return "\n".join((topics if kind == "prose" else sample_translations()).values())


def fresh(kind: str, characters: int) -> str:
    source = _source(kind)
    start = next(_calls) * 104_729 % len(source)
    return (source * ((start + characters) // len(source) + 1))[start : start + characters]
