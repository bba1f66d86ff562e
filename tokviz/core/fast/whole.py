"""Give the engine whole texts, which is quickest for a little text."""

from typing import NamedTuple

import numpy as np

from tokviz.columns import Ints, offsets_of
from tokviz.core.fast.flat import Flat
from tokviz.core.fast.parts import Part
from tokviz.core.fast.spans import repair_spans, spans_of_bytes
from tokviz.engines.base import Engine


class Encoded(NamedTuple):
    ids: Ints
    starts: Ints
    ends: Ints
    # Whether the tokens spell the text byte for byte, apart from a space put before it.
    verbatim: bool


def lead_in_of(engine: Engine, follows: bool = True) -> tuple[str, int]:
    """What goes before a text that follows a seam, and how many tokens that makes."""
    lead_in = engine.seams.lead_in if follows and engine.seams else ""
    return lead_in, len(engine.encode([lead_in], False)[0]) if lead_in else 0


def encode_ids(engine: Engine, part: Part, parse_special: bool) -> Ints:
    """The IDs of one short part."""
    lead_in, dropped = lead_in_of(engine, part.continues)
    return engine.encode([lead_in + part.text], parse_special)[0][dropped:]


def encode_spans(engine: Engine, part: Part, parse_special: bool) -> Encoded:
    """The tokens of one short part."""
    lead_in, dropped = lead_in_of(engine, part.continues)
    found = encode_whole(engine, lead_in + part.text, parse_special)
    starts, ends = np.maximum(found.spans[:, dropped:] - len(lead_in), 0)
    return Encoded(found.ids[dropped:], starts, ends, found.verbatim)


def encode_whole(engine: Engine, text: str, parse_special: bool) -> Flat:
    """One text's tokens with their spans, from a single call to the engine."""
    data, spellings = text.encode(), engine.entries.spellings
    if engine.spells_text:
        ids = engine.encode([text], parse_special)[0]
        if (spelled := spellings.join(ids)) in (data, b" " + data):
            bounds = np.maximum(offsets_of(spellings.lengths[ids]) - (len(spelled) - len(data)), 0)
            spans = np.array(spans_of_bytes(data, bounds), np.int32)
            return Flat(ids, np.array([len(ids)]), spans, verbatim=True)
    ids, starts, ends, counts = engine.locate([text], parse_special)
    spans = np.array(repair_spans(text, ids, starts, ends, spellings), np.int32)
    return Flat(ids, counts, spans, verbatim=False)


def encode_texts(engine: Engine, texts: list[str], parse_special: bool) -> tuple[Ints, Ints]:
    """The IDs of texts end to end, and how many each has."""
    encoded = engine.encode(texts, parse_special)
    return np.concatenate(encoded, dtype=np.int32), np.fromiter(
        map(len, encoded), np.int64, len(encoded)
    )
