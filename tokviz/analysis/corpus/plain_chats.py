"""Measure in bulk the conversations that are only roles and texts, as most of a dataset's are.

The template still writes every row. One row of each shape also goes the whole way, as `chat`
takes it, which shows where the assistant's turns lie in the others.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from tokviz.analysis.prompts.anchors import STEERING
from tokviz.analysis.prompts.formats.base import Written
from tokviz.analysis.prompts.formats.sandbox import Template
from tokviz.analysis.prompts.formats.template import TemplateFormat
from tokviz.analysis.prompts.layouts import Layout
from tokviz.analysis.prompts.located import as_trained, locate_all
from tokviz.analysis.prompts.turns import find_edges
from tokviz.columns import Ints, offsets_of
from tokviz.readers.requests.bodies import read_request
from tokviz.readers.requests.conversation import Json

_ROLES = ("system", "user", "assistant")
# A shape is worth learning once this many rows have it.
_FEWEST_ROWS = 4
_MOST_MESSAGES = 200


class Measured(NamedTuple):
    # Which of the rows these are.
    indices: Ints
    ids: Ints
    counts: Ints
    # Each stretch of learned tokens: its row's index, its start and its end.
    stretches: Ints


def _shape_of(request: Json) -> tuple[Hashable, list[str]] | None:
    """A row's roles and the whitespace around its texts, and the texts without that."""
    if len(request) > 1 or not 0 < len(request["messages"]) <= _MOST_MESSAGES:
        return None
    shape, cores = [], []
    for message in request["messages"]:
        role, text = message.get("role"), message.get("content")
        if len(message) != 2 or role not in _ROLES or type(text) is not str:
            return None
        if not (core := text.strip()) or ("<" in core and STEERING.search(core)):
            return None
        shape.append(role if len(core) == len(text) else (role, *text.split(core)))
        cores.append(core)
    return tuple(shape), cores


class PlainChats:
    def __init__(self, format_: TemplateFormat, source: str) -> None:
        self._format, self._template = format_, Template(source)
        self._variables = {
            "documents": None,
            **format_.tokenizer.origin.settings.special_tokens,
            "tools": None,
            "add_generation_prompt": False,
        }
        self._layouts: dict[Hashable, Layout | None] = {}

    def _layout_of(self, row: Json, prompt: str) -> Layout | None:
        """None if `chat` would write this row in any other way."""
        request = as_trained(read_request(row))
        (written,) = self._format.write([request])
        if not isinstance(written, Written) or written.text != prompt:
            return None
        (located,) = locate_all(self._format, [(request, written)])
        return Layout.of(located, located.turns(find_edges(self._format, request)))

    def measure(self, rows: dict[int, Json]) -> Measured:
        """Those of `rows` that can be measured this way."""
        by_shape: dict[Hashable, list[tuple[int, list[str]]]] = {}
        for index, row in rows.items():
            if found := _shape_of(row):
                by_shape.setdefault(found[0], []).append((index, found[1]))
        chosen = [
            (shape, index, cores)
            for shape, alike in by_shape.items()
            if self._layouts.get(shape, len(alike) >= _FEWEST_ROWS)
            for index, cores in alike
        ]
        variables = [self._variables | rows[index] for _, index, _ in chosen]
        outcomes = self._template.render(variables) if chosen else []
        prompts: list[str] = []
        indices, turns = [], []
        for (shape, index, cores), outcome in zip(chosen, outcomes, strict=True):
            if isinstance(outcome, str):
                continue
            if shape not in self._layouts:
                self._layouts[shape] = self._layout_of(rows[index], outcome[0])
            layout = self._layouts[shape]
            if layout and (spans := layout.turns_in(outcome[0], cores)) is not None:
                turns += [(len(prompts), *span) for span in spans]
                indices.append(index)
                prompts.append(outcome[0])
        return self._encoded(np.array(indices, np.int64), prompts, turns)

    def _encoded(
        self, indices: Ints, prompts: list[str], turns: list[tuple[int, int, int]]
    ) -> Measured:
        """A token is learned if it has any character of a turn."""
        tokens = self._format.tokenizer.encode_rows(prompts, parse_special=True, spans=True)
        owners, starts, ends = np.array(turns, np.int64).reshape(-1, 3).T
        shifts = offsets_of(np.array([len(prompt) + 1 for prompt in prompts], np.int64))[:-1]
        laid = np.repeat(shifts, tokens.counts)
        firsts = (tokens.ends + laid).searchsorted(starts + shifts[owners], side="right")
        stops = (tokens.starts + laid).searchsorted(ends + shifts[owners])
        firsts[1:] = np.maximum(firsts[1:], stops[:-1])  # Two turns may share a token.
        stretches = indices[owners], firsts - tokens.offsets[owners], stops - tokens.offsets[owners]
        return Measured(indices, tokens.ids, tokens.counts, np.array(stretches))
