"""How tokenizers do on text that was kept out of training."""

from collections.abc import Iterable
from typing import Any

from tokviz.analysis.compare.comparison import compare
from tokviz.loading import TokenizerLike, load_all
from tokviz.sources.catalog import entries
from tokviz.sources.catalog_files import local_file

_RIVALS = ("gemini-1.5", "o200k_base", "gpt2", "llama-3", "mistral-v3")


def usual_rivals() -> list[str]:
    """Well-known tokenizers that need no download."""
    return [name for name in _RIVALS if local_file(entries()[name])]


def table(text: str, tokenizers: Iterable[TokenizerLike]) -> list[dict[str, Any]]:
    """A row for each tokenizer. One that is lossy has no `ratio`, and never sets the fewest."""
    # One at a time, since there may be more than can be compared side by side.
    rows = [
        compare(text, [tokenizer]).rows()[0] | {"entries": len(tokenizer.vocabulary)}
        for tokenizer in load_all(tokenizers)
    ]
    fewest = min((row["tokens"] for row in rows if not row["lossy"]), default=0)
    return [
        row | {"ratio": row["tokens"] / fewest if fewest and not row["lossy"] else None}
        for row in rows
    ]


def lossy_note(rows: list[dict[str, Any]]) -> str:
    if not (names := [row["tokenizer"] for row in rows if row["lossy"]]):
        return ""
    return (
        f"Lossy: {', '.join(names)}. Part of the text became unknown tokens, so a low count is no "
        "merit and has no ratio."
    )
