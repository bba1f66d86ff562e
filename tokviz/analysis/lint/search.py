"""Run every rule over many texts at once."""

from collections.abc import Iterable, Sequence
from itertools import chain, groupby

from tokviz.analysis.lint.faults import RANK, Edits, Fault, FaultKind
from tokviz.analysis.lint.indented_json import json_faults
from tokviz.analysis.lint.invisible import invisible_faults
from tokviz.analysis.lint.look_alikes import look_alike_faults
from tokviz.analysis.lint.savings import Meter
from tokviz.analysis.lint.sheet import Sheet
from tokviz.analysis.lint.trouble import trouble_faults
from tokviz.analysis.lint.waste import waste_faults
from tokviz.core.fast.parts import size_of
from tokviz.core.tokenizer import Tokenizer


def _by_text(sheet: Sheet, faults: Iterable[Fault]) -> list[list[Fault]]:
    """With places that count from the start of their own text."""
    found: list[list[Fault]] = [[] for _ in sheet.texts]
    for fault in faults:
        starts, first = fault.edits.starts, 0
        while first < len(starts):
            owner = int(sheet.owners(starts[first]))
            stop = int(starts.searchsorted(sheet.ends[owner], side="right"))
            edits = fault.edits.take(slice(first, stop)).shifted(-int(sheet.starts[owner]))
            found[owner].append(fault._replace(edits=edits))
            first = stop
    for own in found:
        own.sort(key=lambda fault: (RANK[fault.kind], fault.edits.starts[0]))
    return found


def faults_in(texts: Sequence[str], meter: Meter, *, trouble: bool = True) -> list[list[Fault]]:
    """Each text's faults, the gravest first. Looking for `trouble` encodes the texts."""
    for index, text in enumerate(texts):
        size_of(text, name="The text" if len(texts) == 1 else f"The text at position {index:,}")
    sheet = Sheet(texts)
    faults = chain(
        *(rule(sheet) for rule in (invisible_faults, json_faults, waste_faults)),
        look_alike_faults(sheet, meter.is_word),
        trouble_faults(sheet, meter) if trouble else (),
    )
    return _by_text(sheet, faults)


def as_one(faults: Sequence[Fault]) -> Fault:
    """Several faults of one kind."""
    edits = Edits.merged([fault.edits for fault in faults])
    return faults[0] if len(faults) == 1 else faults[0]._replace(edits=edits, subject="")


def measured(
    texts: Sequence[str], faults: Sequence[Sequence[Fault]], meter: Meter
) -> list[list[tuple[Fault, int]]]:
    """With the tokens that each fix saves. What costs this tokenizer nothing is no waste."""
    pairs = zip(texts, faults, strict=True)
    saved = iter(meter.saved((text, f.edits) for text, own in pairs for f in own if f.is_fixable))
    found = ([(f, next(saved) if f.is_fixable else 0) for f in own] for own in faults)
    return [[(f, n) for f, n in own if n > 0 or f.kind.group != "waste"] for own in found]


def savings_by_kind(texts: Sequence[str], tokenizer: Tokenizer) -> list[dict[FaultKind, int]]:
    """For each text, the kinds of its findings, with the tokens that each kind's fix saves alone.

    A kind that has no fix saves 0. A healthy text has an empty dictionary.
    """
    meter = Meter(tokenizer, parse_special=False)
    faults = [
        [as_one(list(alike)) for _, alike in groupby(own, lambda fault: fault.kind)]
        for own in (faults_in(texts, meter) if texts else ())
    ]
    return [{fault.kind: saved for fault, saved in own} for own in measured(texts, faults, meter)]
