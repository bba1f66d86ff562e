"""What `lint` finds in a log's tool results, each of which is looked at once."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from tokviz.analysis.lint.search import savings_by_kind
from tokviz.analysis.logs.stretches import PromptStretch
from tokviz.core.tokenizer import Tokenizer


class ResultFinding(NamedTuple):
    tool: str
    kind: str
    # How many results have it, each counted once however often it was sent.
    results: int
    # Over all the times that they were sent.
    tokens_saved: int


def look_at(stretches: Iterable[PromptStretch], tokenizer: Tokenizer) -> None:
    """Put each result's findings in place of its text."""
    results = [stretch for stretch in stretches if stretch.result]
    texts = list(dict.fromkeys(stretch.result for stretch in results))
    found = dict(zip(texts, savings_by_kind(texts, tokenizer), strict=True))
    for stretch in results:
        stretch.savings, stretch.result = tuple(found[stretch.result].items()), ""


def findings_by_tool(stretches: Iterable[PromptStretch]) -> list[ResultFinding]:
    """Those that save the most first."""
    results, saved = Counter[tuple[str, str]](), dict[tuple[str, str], float]()
    for stretch in stretches:
        for kind, tokens in stretch.savings:
            key = next((name.tool for name, _ in stretch.runs if name.tool), ""), str(kind)
            results[key] += 1
            saved[key] = saved.get(key, 0) + tokens * stretch.weight
    found = (ResultFinding(*key, count, round(saved[key])) for key, count in results.items())
    return sorted(found, key=lambda finding: -finding.tokens_saved)
