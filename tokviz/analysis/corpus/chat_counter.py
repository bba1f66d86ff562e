"""Put a dataset's conversations through a tokenizer's chat format, as they are trained on."""

from collections.abc import Sequence

import numpy as np

from tokviz.analysis.corpus.chat_lengths import ChatBlock
from tokviz.analysis.corpus.plain_chats import PlainChats
from tokviz.analysis.prompts.examples import training_examples
from tokviz.analysis.prompts.formats.base import Format
from tokviz.analysis.prompts.formats.template import TemplateFormat
from tokviz.analysis.prompts.models import target_for
from tokviz.columns import Flags, Ints, offsets_of
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.readers.text_columns import Conversations


def _learned_stretches(masks: Sequence[Flags]) -> Ints:
    offsets = offsets_of(np.array([len(mask) + 1 for mask in masks], np.int64))
    gap = np.zeros(1, bool)
    laid = np.concatenate([gap, *(part for mask in masks for part in (mask, gap))])
    starts, ends = np.flatnonzero(laid[1:] != laid[:-1]).reshape(-1, 2).T
    owners = offsets.searchsorted(starts, side="right") - 1
    return np.array([owners, starts - offsets[owners], ends - offsets[owners]])


class ChatCounter:
    def __init__(self, tokenizer: Tokenizer) -> None:
        """Refuses a tokenizer that has no chat format."""
        _, method, _ = target_for("", tokenizer)
        self._tokenizer, self._plain, self._note = tokenizer, None, ""
        if not isinstance(method, Format):
            self._note = f"{tokenizer.name}'s prompt isn't published, so its counts are estimates."
        elif isinstance(method, TemplateFormat) and (
            source := tokenizer.origin.settings.chat_template
        ):
            self._plain = PlainChats(method, source)

    def count(self, job: Conversations) -> tuple[ChatBlock, Ints, list[str]]:
        """Also returns all the IDs, of which an estimate has none, and notes."""
        refusals = {index: row.fault for index, row in enumerate(job.rows) if row.fault}
        left = {index: row.request for index, row in enumerate(job.rows) if not row.fault}
        counts, stretches = np.zeros(len(job.rows), np.int64), []
        ids: list[Ints] = [np.zeros(0, np.int32)]
        if self._plain:
            plain = self._plain.measure(left)
            counts[plain.indices] = plain.counts
            ids.append(plain.ids)
            stretches.append(plain.stretches)
            left = {index: request for index, request in left.items() if not counts[index]}
        notes = [self._note] if self._note else []
        masks = [np.zeros(0, bool)] * len(job.rows)
        examples = training_examples(list(left.values()), self._tokenizer)
        for index, example in zip(left, examples, strict=True):
            if isinstance(example, TokvizError):
                refusals[index] = example.problem
                continue
            counts[index], masks[index] = example.count, example.learned
            notes += (f"In some rows: {note}" for note in example.request.notes)
            if example.ids is not None:
                ids.append(example.ids)
        numbers = np.array([row.number for row in job.rows])
        sides = tuple(row.side for row in job.rows)
        learned = np.hstack([*stretches, _learned_stretches(masks)])
        block = ChatBlock(job.source, job.unit, numbers, sides, counts, learned, refusals)
        return block, np.concatenate(ids), notes
