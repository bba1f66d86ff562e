"""What `lint` finds in a log's tool results, each of which is looked at once."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from tokviz.analysis.lint.faults import FaultKind
from tokviz.analysis.lint.search import savings_by_kind
from tokviz.analysis.logs.request_log import ResultFinding
from tokviz.analysis.logs.stretches import PromptStretch
from tokviz.analysis.logs.sums import Tallied
from tokviz.core.tokenizer import Tokenizer

_Savings = dict[FaultKind, int]


@dataclass
class _Total:
    first: str
    digests: set[int] = field(default_factory=set)
    saved: float = 0


class ToolResults:
    """One result can be several stretches, as when a sliding window moves it."""

    def __init__(self) -> None:
        # By tokenizer, and then by the text's digest.
        self._savings: dict[int, dict[int, _Savings]] = {}
        self._faulty: dict[PromptStretch, tuple[int, _Savings]] = {}

    def look_at(self, stretches: Iterable[PromptStretch], tokenizer: Tokenizer) -> None:
        """This takes each result's text from its stretch."""
        known = self._savings.setdefault(id(tokenizer), {})
        digests = {stretch: hash(stretch.result) for stretch in stretches if stretch.result}
        new = {digest: each.result for each, digest in digests.items() if digest not in known}
        known.update(zip(new, savings_by_kind(list(new.values()), tokenizer), strict=True))
        for stretch, digest in digests.items():
            stretch.result = ""
            if known[digest]:
                self._faulty[stretch] = digest, known[digest]

    def findings(self, requests: Iterable[Tallied]) -> list[ResultFinding]:
        """Hidden text first, and then those that save the most."""
        totals: dict[tuple[str, FaultKind], _Total] = {}
        waiting = self._faulty.copy()
        for request in requests if waiting else ():
            for stretch in filter(waiting.__contains__, request.stretches):
                digest, savings = waiting.pop(stretch)
                tool = next((name.tool for name, _ in stretch.runs if name.tool), "")
                for kind, tokens in savings.items():
                    total = totals.setdefault((tool, kind), _Total(request.place))
                    total.digests.add(digest)
                    total.saved += tokens * stretch.weight
        ranked = sorted(totals.items(), key=lambda t: (t[0][1].group != "hidden", -t[1].saved))
        return [
            ResultFinding(tool, kind.value, len(total.digests), round(total.saved), total.first)
            for (tool, kind), total in ranked
        ]
