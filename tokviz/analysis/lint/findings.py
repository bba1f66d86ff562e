"""A fault in words."""

from dataclasses import dataclass, field
from typing import Any

from tokviz.analysis.checks.evidence import name_of, quoted
from tokviz.analysis.lint.endings import Ending
from tokviz.analysis.lint.faults import Edits, Fault, FaultKind
from tokviz.analysis.lint.indented_json import as_csv
from tokviz.analysis.lint.look_alikes import put_right
from tokviz.analysis.lint.savings import Meter
from tokviz.analysis.lint.trouble import glitch_models
from tokviz.core.tokenizer import Tokenizer
from tokviz.wording import counted, listed

_QUOTED_CHARACTERS, _MESSAGE_CHARACTERS = 40, 500
_SAMPLED_PLACES, _NAMED = 200, 3
_SHOWN_ENTRIES, _LISTED_ENTRIES = 5, 20
_FIXES = {
    FaultKind.TAGS: "Remove them.",
    FaultKind.DIRECTION: "Remove them.",
    FaultKind.LOOK_ALIKE: "Write each in one alphabet.",
    FaultKind.INVISIBLE: "Remove them.",
    FaultKind.UNKNOWN: "Reword it, or use a tokenizer that has bytes to fall back on.",
    FaultKind.DROPPED: "Reword it, or use a tokenizer that keeps it.",
    FaultKind.SPECIAL: "If it is meant as that token, parse special tokens. If not, reword it.",
    FaultKind.GLITCH: "Reword it, or put a space or a hyphen inside it.",
    FaultKind.JOIN: "Encode them joined, and cut the IDs afterwards.",
    FaultKind.COLOURS: "Remove them.",
    FaultKind.JSON: "Minify it.",
    FaultKind.TRAILING: "Remove it.",
    FaultKind.SPACES: "Use plain ones.",
    FaultKind.ACCENTS: "Compose them (NFC).",
}


@dataclass(frozen=True, eq=False, repr=False)
class TextFinding:
    kind: FaultKind
    problem: str
    fix: str
    # The tokens that its fix alone saves. A fix can also cost some.
    saved: int
    # Of its first place, from 1.
    line: int
    column: int
    edits: Edits
    # Whether `Lint.fixed` has its fix. The others need the text's author.
    is_fixable: bool
    # The figures and texts that `problem` mentions, such as "message" or "csv_tokens".
    details: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<TextFinding at {self.line}:{self.column}: {self.problem}>"

    @property
    def group(self) -> str:
        return self.kind.group

    @property
    def start(self) -> int:
        return int(self.edits.starts[0])

    @property
    def end(self) -> int:
        return int(self.edits.ends[0])

    @property
    def places(self) -> list[tuple[int, int]]:
        return list(zip(self.edits.starts.tolist(), self.edits.ends.tolist(), strict=True))

    @property
    def advice(self) -> str:
        """The fix, with what it saves."""
        return f"{self.fix} That {saving(self.saved)}." if self.is_fixable else self.fix

    def row(self) -> dict[str, Any]:
        return {
            "kind": self.kind.value,
            "group": self.group,
            "line": self.line,
            "column": self.column,
            "start": self.start,
            "end": self.end,
            "places": len(self.edits.starts),
            "problem": self.problem,
            "fix": self.fix,
            "fixable": self.is_fixable,
            "saved": self.saved,
        }


def saving(saved: int) -> str:
    """ "saves 3 tokens", or "costs 1 token more"."""
    if saved < 0:
        return f"costs {counted(-saved, 'token')} more"
    return f"saves {counted(saved, 'token')}" if saved else "saves no tokens"


def _shortened(text: str, most: int = _QUOTED_CHARACTERS) -> str:
    return quoted(text if len(text) <= most else text[:most] + "…")


def _samples(text: str, edits: Edits) -> list[str]:
    first = edits.take(slice(_SAMPLED_PLACES))
    return list(dict.fromkeys(text[a:b] for a, b in zip(first.starts, first.ends, strict=True)))


def _some(items: list[str]) -> str:
    return listed(items) if len(items) <= _NAMED else f"{', '.join(items[:_NAMED])} and others"


def _on_characters(text: str, edits: Edits, noun: str) -> str:
    # A terminal's code is named by its escape character.
    runs = (run.partition("[")[0] for run in _samples(text, edits))
    names = _some([*map(name_of, dict.fromkeys("".join(runs)))])
    return f"{counted(int((edits.ends - edits.starts).sum()), noun)}: {names}."


def _on_json(text: str, fault: Fault, saved: int, meter: Meter) -> tuple[str, dict[str, Any]]:
    if not fault.subject:
        return "More JSON is indented.", {}
    if (table := as_csv(fault.subject)) is None:
        return "JSON is indented.", {}
    if len(text.strip()) == len(fault.subject):
        tokens, csv = meter.count([text, table])
        minified = tokens - saved
    else:
        # A document opens with its brackets, and then the first of its whitespace.
        brackets = len(fault.subject) - len(fault.subject.lstrip("[{"))
        own = fault.edits.shifted(brackets - int(fault.edits.starts[0]))
        tokens, minified, csv = meter.count([fault.subject, own.made(fault.subject), table])
    return (
        f"A JSON table takes {counted(tokens, 'token')} indented, {minified:,} minified and "
        f"{csv:,} as CSV.",
        {"tokens": tokens, "minified_tokens": minified, "csv_tokens": csv},
    )


def _problem(text: str, fault: Fault, tokenizer: Tokenizer) -> str:
    edits, subject = fault.edits, fault.subject
    places = counted(len(edits.starts), "place")
    match fault.kind:
        case FaultKind.TAGS if subject:
            return f"Invisible tag characters spell {_shortened(subject, _MESSAGE_CHARACTERS)}."
        case FaultKind.TAGS:
            return f"Invisible tag characters stand in {places}."
        case FaultKind.DIRECTION:
            return _on_characters(text, edits, "stray direction control")
        case FaultKind.INVISIBLE:
            return _on_characters(text, edits, "invisible character")
        case FaultKind.SPACES:
            return _on_characters(text, edits, "odd space")
        case FaultKind.LOOK_ALIKE:
            names = _some([*map(name_of, _samples(text, edits))])
            whose = f"{_shortened(subject)} has" if subject else "More words have"
            return f"{whose} look-alike letters: {names}."
        case FaultKind.UNKNOWN | FaultKind.DROPPED:
            lost = _some([_shortened(sample.strip()) for sample in _samples(text, edits)])
            verb = "drops" if fault.kind == FaultKind.DROPPED else "has no token for"
            return f"{tokenizer.name} {verb} {lost}, so the model never sees that."
        case FaultKind.SPECIAL:
            spelled = subject or "more special tokens"
            return f"The text spells {spelled}, which is read as ordinary text."
        case FaultKind.GLITCH if subject:
            models = glitch_models(tokenizer, subject)
            return f"{quoted(subject)} is a known glitch token of {models}."
        case FaultKind.GLITCH:
            return f"More known glitch tokens stand in {places}."
        case FaultKind.JOIN:
            return "The prompt and its completion tokenize differently apart and joined."
        case FaultKind.COLOURS:
            return f"A terminal's colour codes stand in {places}."
        case FaultKind.TRAILING:
            return f"Whitespace trails in {places}."
    return f"Accents are apart from their letters in {places}."


def on_ending(tokenizer: Tokenizer, prompt: str, ending: Ending) -> tuple[str, str]:
    """The problem and its fix."""
    texts = map(tokenizer.vocabulary.text, ending.ruled_out[:_LISTED_ENTRIES])
    shown = [quoted(text) for text in texts if text.strip()][:_SHOWN_ENTRIES]
    problem = f"The ending {_shortened(prompt[ending.cut :])} splits a likely token."
    if shown:
        entries = counted(len(ending.ruled_out), "entry", "entries")
        problem += f" It rules out {entries}, such as {listed(shown)}."
    kept = prompt[max(ending.cut - _QUOTED_CHARACTERS, 0) : ending.cut]
    last_word = kept[kept.rstrip().rfind(" ") + 1 :]
    return problem, f"End after {quoted(last_word)} instead." if kept else "Leave it out."


def finding_of(
    text: str, fault: Fault, saved: int, meter: Meter, line: int, ending: Ending | None
) -> TextFinding:
    tokenizer, kind, start = meter.tokenizer, fault.kind, int(fault.edits.starts[0])
    details: dict[str, Any] = {}
    fix = _FIXES.get(kind, "")
    if kind == FaultKind.JSON:
        problem, details = _on_json(text, fault, saved, meter)
    elif kind == FaultKind.ENDING and ending:
        problem, fix = on_ending(tokenizer, text, ending)
        ids = ending.ruled_out[:_LISTED_ENTRIES].tolist()
        entries = [{"id": id_, "text": tokenizer.vocabulary.text(id_)} for id_ in ids]
        details = {"ruled_out": entries, "ruled_out_count": len(ending.ruled_out)}
    else:
        problem = _problem(text, fault, tokenizer)
    if kind == FaultKind.TAGS and fault.subject:
        details = {"message": fault.subject}
    if kind == FaultKind.LOOK_ALIKE and fault.subject:
        fix = f"Write {_shortened(put_right(fault.subject, fault.edits, text))}."
    column = start - text.rfind("\n", 0, start)
    return TextFinding(
        kind, problem, fix, saved, line, column, fault.edits, fault.is_fixable, details
    )
