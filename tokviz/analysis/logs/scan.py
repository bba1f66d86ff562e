"""Count a log of any size, reading it once."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from tokviz.analysis.corpus.row_notes import RowNotes
from tokviz.analysis.logs.cache import PromptCache, Sent, misses_by_cause
from tokviz.analysis.logs.request_log import ModelTotals, RequestLog
from tokviz.analysis.logs.results import ToolResults
from tokviz.analysis.logs.stretches import Counted, StretchCounter, token_count
from tokviz.analysis.logs.sums import Tallied, add_up, log_parts, sizes_by_name, with_batch_usage
from tokviz.analysis.logs.texts_alone import TEXTS_ALONE
from tokviz.analysis.prompts.estimates.base import Estimate
from tokviz.analysis.prompts.formats.base import Format, attempt
from tokviz.analysis.prompts.models import Target, target_for
from tokviz.analysis.prompts.prices import Prices
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike, load_named
from tokviz.progress import Progress
from tokviz.readers.corpus import Corpus, Frame, as_corpus
from tokviz.readers.logs import LogEntry, entries_of
from tokviz.readers.notes import BAD_ROWS, Notes
from tokviz.readers.requests.bodies import read_body
from tokviz.readers.requests.conversation import Request
from tokviz.readers.requests.memory import RequestMemory
from tokviz.readers.requests.records import Record
from tokviz.readers.requests.usage import Usage, called_in
from tokviz.sources.catalog import OFFLINE_DEFAULT
from tokviz.sources.names import tokenizer_for

# Their new texts are encoded in one call, which is quicker the more they are.
_REQUESTS_A_CALL = 1000
_UNBILLED = "Requests that failed or that a gateway's cache answered, counted like the others"


class _Read(NamedTuple):
    place: str
    request: Request
    usage: Usage | None
    host: str
    batch_id: str


class _Model(NamedTuple):
    counter: StretchCounter
    cache: PromptCache
    totals: ModelTotals


@dataclass
class _Scan:
    chosen: TokenizerLike | None
    notes: Notes
    memory: RequestMemory = field(default_factory=RequestMemory)
    row_notes: RowNotes = field(default_factory=RowNotes)
    results: ToolResults = field(default_factory=ToolResults)
    counters: dict[tuple[int, int], StretchCounter] = field(default_factory=dict)
    models: dict[tuple[str, str], _Model | TokvizError] = field(default_factory=dict)
    by_name: dict[str, _Model] = field(default_factory=dict)
    tallied: list[Tallied] = field(default_factory=list)
    batch_usage: dict[str, list[Usage]] = field(default_factory=dict)
    # Each list of tools' names, as the one object that stands for it.
    tool_lists: dict[tuple[str, ...], tuple[str, ...]] = field(default_factory=dict)
    called: set[str] = field(default_factory=set)
    with_unseen_cost: int = 0

    def _target(self, request: Request) -> Target:
        if self.chosen is None and "claude" in request.model.lower():
            note = (
                "Claude's tokenizer isn't published. Its total is the bill, and its parts and "
                f"reusable tokens are shares of that, as {OFFLINE_DEFAULT} counts the texts."
            )
            return Target(load_named(OFFLINE_DEFAULT), TEXTS_ALONE, [note])
        return target_for(request.model, self.chosen, request.api)

    def _counted_as(self, request: Request, method: Format | Estimate) -> str:
        if method is TEXTS_ALONE:
            return "bill"
        if not isinstance(method, Format):
            return "estimate"
        is_unknown = self.chosen is None and request.model and not tokenizer_for(request.model)
        return "another model" if is_unknown else "exact"

    def _new_model(self, read: _Read) -> _Model:
        tokenizer, method, notes = self._target(read.request)
        for note in (*notes, *tokenizer.origin.notes):
            self.notes.add(note)
        # Requests that name no model share a cache only if they are counted alike.
        name = read.request.model or f"(unnamed, as {tokenizer.name})"
        # Another API has other rules, but is the same model.
        key = id(tokenizer), id(method)
        counter = self.counters.setdefault(key, StretchCounter(tokenizer, method))
        counted_as = self._counted_as(read.request, method)
        chosen = "" if self.chosen is None else tokenizer.origin.model
        totals = ModelTotals(name, tokenizer.name, counted_as, read.host, chosen)
        model = self.by_name.setdefault(name, _Model(counter, PromptCache(tokenizer), totals))
        return model._replace(counter=counter)

    def _model(self, read: _Read) -> _Model | TokvizError:
        key = read.request.model, read.request.api
        if key not in self.models:
            # A tokenizer that the caller chose and that fails is no fault of a line's.
            is_chosen = self.chosen is not None
            self.models[key] = (
                self._new_model(read) if is_chosen else attempt(self._new_model, read)
            )
        return self.models[key]

    def _take(self, place: str, record: Record) -> _Read | None:
        """None for a line of a batch's output."""
        self.called.update(called_in(record.response) if record.response else ())
        if record.body is None:
            if record.usage:
                self.batch_usage.setdefault(record.id, []).append(record.usage)
            return None
        request = read_body(record.body, self.memory)
        if record.is_unbilled:
            self.notes.count(_UNBILLED, place)
        return _Read(place, request, record.usage, record.host, record.id)

    def _read(self, entries: Iterable[LogEntry]) -> Iterator[_Read]:
        for place, record, _ in entries:
            read = attempt(partial(self._take, place), record)
            if isinstance(read, TokvizError):
                self.notes.reject(f"{place}: {read.problem}")
            elif read:
                yield read

    def add(self, entries: Iterable[LogEntry]) -> None:
        reads = self._read(entries)
        while batch := list(islice(reads, _REQUESTS_A_CALL)):
            models = list(map(self._model, batch))
            found: dict[int, Counted | TokvizError] = {}
            for counter in self.counters.values():
                own = [
                    i
                    for i, m in enumerate(models)
                    if isinstance(m, _Model) and m.counter is counter
                ]
                found |= zip(own, counter.count([batch[i].request for i in own]), strict=True)
                self.results.look_at(counter.new, counter.tokenizer)
                counter.new.clear()
            for index, (read, model) in enumerate(zip(batch, models, strict=True)):
                counted = model if isinstance(model, TokvizError) else found[index]
                if isinstance(counted, TokvizError):
                    self.notes.reject(f"{read.place}: {counted.problem}")
                elif isinstance(model, _Model):
                    self._add_one(read, model, counted)

    def _add_one(self, read: _Read, model: _Model, counted: Counted) -> None:
        request, totals, stretches = read.request, model.totals, counted.stretches
        names = tuple([tool.name for tool in request.tools])
        ids = tuple([stretch.ids for stretch in stretches])
        tokens = token_count(ids)
        is_billed = totals.counted_as == "bill"
        weight = read.usage.tokens / tokens if is_billed and read.usage and tokens else 1
        sent = Sent(ids, stretches, self.tool_lists.setdefault(names, names), read.place)
        reusable = model.cache.add(sent, weight)
        self.tallied.append(
            Tallied(totals, tokens, reusable, stretches, read.usage, read.batch_id, read.place)
        )
        self.with_unseen_cost += request.has_unseen_cost and not is_billed
        if request.notes or counted.notes:
            self.row_notes.add(read.place, request.notes, [] if is_billed else counted.notes)

    def result(self, corpus: Corpus) -> RequestLog:
        without_total = add_up(with_batch_usage(self.tallied, self.batch_usage))
        totals = sorted(
            (m.totals for m in self.by_name.values() if m.totals.requests), key=lambda t: -t.tokens
        )
        if not totals:
            raise TokvizError(
                " ".join(["The log has no request that can be counted.", *self.notes.worded()[:3]])
            )
        has_total = without_total < len(self.tallied)
        stretches = [s for each in self.counters.values() for s in each.known.values()]
        by_name = sizes_by_name(stretches)
        self.called.update(name.tool for name in by_name if name.kind in ("call", "result"))
        parts = log_parts(by_name, sum(total.tokens for total in totals) if has_total else None)
        sizes = {part.tool: part.share for part in parts if part.kind == "tool"}
        offered = dict.fromkeys(name for names in self.tool_lists for name in names)
        unused = sorted(offered.keys() - self.called, key=lambda name: (-sizes.get(name, 0), name))
        return RequestLog(
            parts,
            unused,
            self.results.findings(self.tallied),
            misses_by_cause(model.cache for model in self.by_name.values()),
            totals,
            self.notes.totals[BAD_ROWS],
            without_total,
            self.with_unseen_cost,
            self.row_notes.lacking,
            [*self.notes.worded(), *self.row_notes.worded()],
            corpus,
        )


def count_log(
    entries: Iterable[LogEntry], corpus: Corpus, notes: Notes, tokenizer: TokenizerLike | None
) -> RequestLog:
    """Of `entries_of(corpus, notes)`, for a caller that has had to look at the first ones."""
    scan = _Scan(tokenizer, notes)
    scan.add(entries)
    return scan.result(corpus)


def request_log(
    log: Corpus | str | os.PathLike[str] | Frame | Iterable[Any],
    tokenizer: TokenizerLike | None = None,
    *,
    price: Prices = None,
    progress: Progress | None = None,
) -> RequestLog:
    """Where the input tokens of many requests went, and what a prompt cache could have reused.

    `log` is a path or several, a `Corpus`, a frame, or an iterable of records. Each request is
    counted as `chat` counts it: under its own model, unless a `tokenizer` is given. `price` is
    for a million tokens of input, for every model or by name.
    """
    names: Any = [log] if isinstance(log, str) else log
    are_paths = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    corpus = Corpus(names) if are_paths else as_corpus(log, one_row=dict)
    notes = Notes(skip_bad_rows=True)
    entries = entries_of(corpus, notes, progress)
    return count_log(entries, corpus, notes, tokenizer).with_prices(price)
