"""Prune a tokenizer to the entries that a corpus needs most."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tokviz.analysis.adapting import other_text
from tokviz.analysis.adapting.adapted import Adapted, loaded
from tokviz.analysis.adapting.choosing import BpeChooser, Chooser, UnigramChooser
from tokviz.analysis.adapting.reading import TextReading, TextsLike
from tokviz.analysis.adapting.renumbering import named_ids, renumbered, renumbered_settings
from tokviz.analysis.adapting.settings_files import coded_template, left_behind, settings_files
from tokviz.analysis.checks import conversations
from tokviz.analysis.checks.anatomy import RESERVED_KINDS
from tokviz.analysis.training.saving import NEW_IDS, PIPELINE
from tokviz.analysis.vocabulary.reachability import unreachable
from tokviz.columns import Ints
from tokviz.core.encoder import derived
from tokviz.core.fast.parts import TextBatch, in_order, of_one_call
from tokviz.core.fast.routes import BatchEncoder
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.conversion import as_document, as_engine, as_file
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike, load
from tokviz.progress import Progress
from tokviz.result import Result, ResultRows
from tokviz.wording import counted

_CHOOSERS: dict[str, type[Chooser]] = {"BPE": BpeChooser, "unigram": UnigramChooser}


@dataclass(frozen=True, eq=False, repr=False)
class Pruned(Adapted, Result):
    asked: int
    # The new ID of each old one that is kept. They keep their order.
    new_ids: dict[int, int]
    # The smallest size at which the corpus's splits don't change.
    needed: int
    # The corpus's tokens under the source, and how many of those are of entries that are gone.
    tokens: int
    tokens_split: int

    def __repr__(self) -> str:
        return f"<Pruned: {self.verdict}>"

    @property
    def verdict(self) -> str:
        size = len(self.new_ids)
        amount = f"{size:,}" if size == self.asked else f"only {size:,}, not {self.asked:,},"
        kept = f"Kept {amount} of {self.source.name}'s {len(self.source.vocabulary):,} entries."
        if not self.tokens_split:
            return f"{kept} The corpus needs {self.needed:,}, so its splits don't change."
        return (
            f"{kept} The corpus needs {self.needed:,}, so {self.tokens_split:,} of its "
            f"{counted(self.tokens, 'token')} are split further."
        )

    def rows(self) -> ResultRows:
        """How other text changes."""
        return self.other_text

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "kept": len(self.new_ids),
            **{name: getattr(self, name) for name in ("needed", "tokens", "tokens_split")},
            **super().to_dict(),
        }


def check_prunable(tokenizer: Tokenizer, keep: int) -> None:
    name, size, algorithm = tokenizer.name, len(tokenizer.vocabulary), tokenizer.engine.algorithm
    if algorithm not in _CHOOSERS:
        algorithm = "word-level" if algorithm == "word" else algorithm
        raise TokvizError(f"{name} is a {algorithm} tokenizer. Only BPE and unigram can be pruned.")
    if not isinstance(keep, int | np.integer) or not 1 <= keep < size:
        raise TokvizError(
            f"{name} has {size:,} entries, so those to keep must be a whole number below that."
        )


def _uses(tokenizer: Tokenizer, reading: TextReading) -> tuple[Ints, set[int]]:
    """How often each ID occurs, and all that do if special tokens are parsed or if they aren't."""
    name, engine = tokenizer.name, tokenizer.engine
    plain, parsing = (BatchEncoder(name, engine, parse, spans=False) for parse in (False, True))
    used: set[int] = set()

    def encode(batch: TextBatch) -> Ints:
        if any(map(engine.special_pattern.search, batch.texts)):
            used.update(np.unique(parsing.tokens(batch).ids).tolist())
        return plain.tokens(batch).ids

    counts = np.zeros(len(tokenizer.vocabulary.kinds), np.int64)
    for ids in in_order(encode, of_one_call(reading.batches(engine), reading.corpus.size)):
        counts += np.bincount(ids, minlength=len(counts))
    return counts, used | set(np.flatnonzero(counts).tolist())


def _template_ids(source: Tokenizer) -> set[int]:
    """The tokens that the chat template writes around messages, such as "assistant"."""
    found: set[int] = set()
    if source.origin.settings.chat_template_files or coded_template(source):
        for roles in (["user"], ["system", "user"], ["user", "assistant", "user"]):
            turns = [{"role": role, "content": "a"} for role in roles]
            if not isinstance(tokens := conversations.prompt(source, turns), TokvizError):
                found.update(tokens.ids.tolist())
    return found


def _losses(chooser: Chooser, kept: set[int], keep: int) -> Iterator[str]:
    if len(kept) < keep:
        yield "No text can reach the other entries, so they were not kept."
    gone = set(np.flatnonzero(chooser.is_character).tolist()) - kept
    if gone and not chooser.has_bytes:
        yield (
            f"There are no bytes to fall back on, so {counted(len(gone), 'character')} that the "
            "corpus doesn't have will now be unknown."
        )


def prune(
    texts: TextsLike,
    tokenizer: TokenizerLike,
    keep: int,
    *,
    name: str = "",
    progress: Progress | None = None,
) -> Pruned:
    """Keep the `keep` entries that `texts` need most, with every byte and special token.

    `progress` is as for `extend`.
    """
    source = load(tokenizer)
    check_prunable(source, keep)
    reading, document = TextReading(texts, progress), as_document(source.engine)
    engine = as_engine(source.engine, document)
    whole = source if engine is source.engine else Tokenizer(source.name, engine, source.origin)
    counts, used = _uses(whole, reading)
    chooser = _CHOOSERS[engine.algorithm](whole, reading.tick)
    reserved = np.flatnonzero(np.isin(source.vocabulary.kinds, RESERVED_KINDS)).tolist()
    required = chooser.with_bases(
        [*reserved, *named_ids(source, document), *_template_ids(source), *chooser.alphabet(used)]
    )
    if keep < len(required):
        raise TokvizError(
            f"{keep:,} entries can't hold {source.name}'s alphabet and special tokens. Keep "
            f"{len(required):,} or more."
        )
    needed = required | chooser.with_bases(used)
    if len(needed) > keep:
        kept = chooser.trimmed(needed, keep, required, counts)
    else:
        kept = chooser.filled(needed, keep, derived(whole, unreachable))
    new_ids = {old: new for new, old in enumerate(sorted(kept))}
    document = renumbered(document, new_ids)
    settings = renumbered_settings(settings_files(source, document), new_ids)
    files = {PIPELINE: as_file(document), **settings}
    pruned = loaded(name or f"{source.name}-pruned", files)
    reading.tick()
    notes = [
        *reading.corpus.notes,
        *_losses(chooser, kept, keep),
        *other_text.conversion_notes(source, engine),
        *left_behind(source),
    ]
    mapped = np.full(len(counts), -1)
    mapped[list(new_ids)] = list(new_ids.values())
    changes = other_text.changes(source, pruned, mapped)
    files[NEW_IDS] = json.dumps(new_ids).encode()
    tokens, split = int(counts.sum()), int(counts[mapped < 0].sum())
    return Pruned(
        pruned, source, files, changes, notes, int(keep), new_ids, len(needed), tokens, split
    )
