"""Put a dataset's conversations through a tokenizer's chat format, as they are trained on."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tokviz.analysis.corpus.chat_lengths import ChatBlock
from tokviz.analysis.corpus.row_notes import RowNotes
from tokviz.analysis.lint.requests import notes_on_rows
from tokviz.analysis.logs.stretches import StretchCounter, unpacked
from tokviz.analysis.prompts.examples import TrainingExample, training_examples
from tokviz.analysis.prompts.formats.base import Format, attempt
from tokviz.analysis.prompts.models import target_for
from tokviz.columns import Flags, Ints, offsets_of
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.readers.chat_tables import Conversations
from tokviz.readers.notes import Notes
from tokviz.readers.requests.bodies import read_body
from tokviz.readers.requests.conversation import Request
from tokviz.readers.requests.memory import RequestMemory


def _learned_stretches(masks: Sequence[Flags]) -> Ints:
    offsets = offsets_of(np.array([len(mask) + 1 for mask in masks], np.int64))
    gap = np.zeros(1, bool)
    laid = np.concatenate([gap, *(part for mask in masks for part in (mask, gap))])
    starts, ends = np.flatnonzero(laid[1:] != laid[:-1]).reshape(-1, 2).T
    owners = offsets.searchsorted(starts, side="right") - 1
    return np.array([owners, starts - offsets[owners], ends - offsets[owners]])


def _as_sent(
    requests: Sequence[Request], tokenizer: Tokenizer
) -> list[TrainingExample | TokvizError]:
    """A log's requests, counted as `request_log` counts them. Nothing is learned from one."""
    by_model: dict[tuple[str, str], list[int]] = {}
    for index, request in enumerate(requests):
        by_model.setdefault((request.model, request.api), []).append(index)
    found: dict[int, TrainingExample | TokvizError] = {}
    for (model, api), indices in by_model.items():
        _, method, _ = target_for(model, tokenizer, api)
        all_counted = StretchCounter(tokenizer, method).count([requests[i] for i in indices])
        for index, counted in zip(indices, all_counted, strict=True):
            if isinstance(counted, TokvizError):
                found[index] = counted
                continue
            ids = unpacked(stretch.ids for stretch in counted.stretches)
            known = ids if isinstance(method, Format) else None
            found[index] = TrainingExample(
                requests[index], known, np.zeros(len(ids), bool), counted.notes
            )
    return [found[index] for index in range(len(requests))]


class ChatCounter:
    def __init__(self, tokenizer: Tokenizer) -> None:
        """Refuses a tokenizer that has no chat format."""
        self._method = target_for("", tokenizer).method
        self._tokenizer, self.notes = tokenizer, Notes()
        if not isinstance(self._method, Format):
            self.notes.add(
                f"{tokenizer.name}'s prompt isn't published, so its counts are estimates."
            )

    def count(self, job: Conversations) -> tuple[ChatBlock, Ints]:
        """Also returns all the IDs, of which an estimate has none."""
        read_one = partial(read_body, memory=RequestMemory() if job.is_log else None)
        read = [
            TokvizError(row.fault) if row.fault else attempt(read_one, row.request)
            for row in job.rows
        ]
        sound = [request for request in read if isinstance(request, Request)]
        examples = (_as_sent if job.is_log else training_examples)(sound, self._tokenizer)
        outcomes = zip(examples, notes_on_rows(sound, self._tokenizer, self._method), strict=True)
        counts = np.zeros(len(job.rows), np.int64)
        ids: list[Ints] = [np.zeros(0, np.int32)]
        masks = [np.zeros(0, bool)] * len(job.rows)
        refusals, notes = {}, RowNotes()
        for index, request in enumerate(read):
            example, found = next(outcomes) if isinstance(request, Request) else (request, [])
            if isinstance(example, TokvizError):
                refusals[index] = example.problem
                continue
            counts[index], masks[index] = example.count, example.learned
            example.notes = [*example.notes, *found]
            if example.notes or example.request.notes:
                notes.add(job.place(job.rows[index]), example.request.notes, example.notes)
            if example.ids is not None:
                ids.append(example.ids)
        numbers = np.array([row.number for row in job.rows])
        sides = tuple(row.side for row in job.rows)
        learned = _learned_stretches(masks)
        block = ChatBlock(
            job.source, job.unit, numbers, sides, counts, learned, refusals, notes, job.is_log
        )
        return block, np.concatenate(ids)
