"""Diffs and checkups as HTML with no script, for the Check page and a notebook."""

import html
from collections.abc import Iterable

from tokviz.analysis.checks.behaviour import Example
from tokviz.analysis.checks.changes import Change
from tokviz.analysis.checks.check import Checkup
from tokviz.analysis.checks.diff import Diff
from tokviz.analysis.checks.documents import Affected
from tokviz.analysis.checks.evidence import Evidence
from tokviz.analysis.checks.findings import Finding
from tokviz.view.labels import harmless, label

_SHOWN_TOKENS = 40
_SHOWN_PLACES = 10
# Colours are mixed with whatever is behind them, so they suit a light and a dark page alike.
STYLES = """<style>
.tv-report { overflow-wrap: anywhere; text-align: left; font-size: 14px; line-height: 1.45; }
.tv-report p { margin: 4px 0; font-size: inherit; }
.tv-report .tv-title { margin: 14px 0 4px; font-size: 16px; font-weight: 600; }
.tv-report .tv-muted, .tv-report small { opacity: 0.72; }
.tv-verdict, .tv-finding { --tone: #8a90a0; padding: 8px 12px; border-left: 3px solid var(--tone); }
.tv-verdict { background: color-mix(in srgb, var(--tone) 14%, transparent); font-size: 16px; }
.tv-finding { margin: 12px 0; padding-block: 2px; }
.tv-report .tv-good { --tone: #2e9e5b; }
.tv-report .tv-warning { --tone: #d9930d; }
.tv-report .tv-error { --tone: #e0482d; }
.tv-badge { padding: 1px 7px; border-radius: 5px; font-weight: 600;
  background: color-mix(in srgb, var(--tone) 24%, transparent); }
.tv-lines { display: grid; grid-template-columns: fit-content(42%) 1fr; gap: 4px 12px;
  align-items: baseline; margin: 4px 0; }
.tv-label { white-space: pre-wrap; }
.tv-tokens { display: flex; flex-wrap: wrap; gap: 2px; min-width: 0; }
.tv-token { display: inline-flex; flex-direction: column; align-items: center; padding: 0 5px;
  border-radius: 4px; background: #5570e026; }
.tv-token:nth-child(even) { background: #c49a4a2b; }
.tv-token small { font-size: 11px; }
.tv-code { font: 13px/1.5 ui-monospace, Menlo, Consolas, monospace; white-space: pre-wrap;
  font-variant-ligatures: none; unicode-bidi: isolate; direction: ltr; }
.tv-cases { margin: 0 0 10px 14px; }
</style>"""


def _text(text: str) -> str:
    return html.escape(harmless(text))


def _tag(classes: str, *inner: str, name: str = "div") -> str:
    return f'<{name} class="{classes}">{"".join(inner)}</{name}>'


def report(*inner: str) -> str:
    return _tag("tv-report", *inner)


def title(text: str) -> str:
    return _tag("tv-title", _text(text))


def verdict(result: Diff | Checkup) -> str:
    is_good = result.same if isinstance(result, Diff) else result.ok
    word, _, rest = result.verdict.partition(":")
    return _tag(f"tv-verdict tv-{'good' if is_good else 'error'}", f"<b>{word}:</b>", _text(rest))


def _token(id_: int, spelling: bytes) -> str:
    parts = [
        _tag("tv-muted", html.escape(part), name="span") if index % 2 else html.escape(part)
        for index, part in enumerate(label(spelling or b"?"))
    ]
    return _tag(
        "tv-token", _tag("tv-code", *parts, name="span"), f"<small>{id_}</small>", name="span"
    )


def _evidence(lines: Iterable[Evidence]) -> str:
    cells = []
    for line in lines:
        tokens = list(map(_token, line.ids[:_SHOWN_TOKENS], line.spellings)) or ["no tokens"]
        if len(line.ids) > _SHOWN_TOKENS:
            tokens.append("…")
        cells += [_tag("tv-muted tv-label", _text(line.label)), _tag("tv-tokens", *tokens)]
    return _tag("tv-lines", *cells)


def example(case: Example) -> str:
    return _tag("tv-code", _text(case.caption)) + _evidence([case.first, case.second])


def _change(change: Change) -> str:
    lines = [_tag("tv-code", _text(line)) for line in change.examples]
    if change.count > len(lines) and change.count > 1:
        lines.append(_tag("tv-muted", f"and {change.count - len(lines):,} more"))
    return f"<p><b>{_text(change.summary)}</b></p>" + _tag("tv-cases", *lines)


def changes(found: Diff) -> str:
    if not found.changes:
        return _tag("tv-muted", "Nothing that was compared differs in the files.", name="p")
    return title(found.files_title) + "".join(map(_change, found.changes))


def corpus(affected: Affected | None) -> str:
    if not affected or not affected.affected:
        return ""
    cells = [
        _tag("tv-muted", _text(place.where)) + _tag("tv-code", _text(repr(place.excerpt)))
        for place in affected.places[:_SHOWN_PLACES]
    ]
    return title(f"In the corpus: {affected.summary}") + _tag("tv-lines", *cells)


def whole_diff(found: Diff) -> str:
    groups = [title(group.title) + "".join(map(example, group.examples)) for group in found.groups]
    notes = [_tag("tv-muted", _text(note), name="p") for note in found.notes]
    return report(verdict(found), *groups, corpus(found.corpus), changes(found), *notes)


def _finding(finding: Finding) -> str:
    badge = _tag("tv-badge", finding.severity.capitalize(), name="span")
    name = _tag("tv-muted", finding.check, name="span")
    return _tag(
        f"tv-finding tv-{finding.severity}",
        f"<p>{badge} {name}</p><p>{_text(finding.problem)}</p>",
        _evidence(finding.evidence),
        f"<p><b>Fix:</b> {_text(finding.fix)}</p>",
    )


def whole_checkup(found: Checkup) -> str:
    rest = [f"Nothing found by: {', '.join(found.passed)}."] if found.passed else []
    rest += [f"Not run · {reason}" for reason in found.skipped_by_reason()]
    footnotes = [_tag("tv-muted", _text(line), name="p") for line in rest]
    return report(verdict(found), *map(_finding, found.findings), *footnotes)
