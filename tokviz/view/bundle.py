"""The view's scripts and styles, each as one text."""

import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

_ASSETS = Path(__file__).with_name("assets")
_IMPORT = re.compile(r'^import [^;]*"(.+)";\n', re.MULTILINE)


@cache
def script(entry: Path = _ASSETS / "standalone.js") -> str:
    """A script and all that it imports as one module: a page with no server can't import files."""
    sources: dict[Path, str] = {}
    imported: dict[Path, list[Path]] = {}
    waiting = [entry.resolve()]
    while waiting:
        if (path := waiting.pop()) not in sources:
            sources[path] = path.read_text("utf-8")
            imported[path] = [(path.parent / to).resolve() for to in _IMPORT.findall(sources[path])]
            waiting += imported[path]
    joined = "\n".join(sources[path] for path in TopologicalSorter(imported).static_order())
    return re.sub(r"(?m)^export (?!default)", "", _IMPORT.sub("", joined))


@cache
def styles() -> str:
    return "\n".join(path.read_text("utf-8") for path in sorted(_ASSETS.glob("styles/*.css")))
