"""Do two tokenizers give the same IDs, and if not, why not?"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tokviz.analysis.checks import documents
from tokviz.analysis.checks.behaviour import UNSHARED, Group, Trial
from tokviz.analysis.checks.changes import Change, Files, partners_of
from tokviz.analysis.checks.conversations import Templates
from tokviz.analysis.checks.stored_steps import pair_groups, stored_changes
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike, load_all
from tokviz.progress import Progress
from tokviz.readers.corpus import Corpus, Paths, files_or_texts
from tokviz.result import Result, ResultRows
from tokviz.wording import counted


@dataclass(frozen=True, eq=False, repr=False)
class Diff(Result):
    first: Tokenizer
    second: Tokenizer
    # How many texts were tried, apart from a corpus's documents.
    tried: int
    # What differs in the files.
    changes: list[Change]
    # What differs in the IDs, by kind.
    groups: list[Group]
    corpus: documents.Affected | None
    notes: list[str]
    # Whether only the splits were compared.
    ignore_ids: bool = False

    def __repr__(self) -> str:
        return f"<Diff: {self.verdict}>"

    @property
    def same(self) -> bool:
        """Whether everything tried got the same IDs, or else splits. The files may still differ."""
        return not self.groups and not (self.corpus and self.corpus.affected)

    @property
    def verdict(self) -> str:
        names, corpus = f"{self.first.name} and {self.second.name}", self.corpus
        if self.same:
            amount = f"{self.tried:,} texts"
            if corpus:
                amount += f" and {counted(corpus.documents, 'document')}"
                amount += f" of {corpus.characters:,} characters"
            what = "splits" if self.ignore_ids else "IDs"
            return f"Same: {names} give the same {what} on everything tried, {amount}."
        if self.ignore_ids:
            return f"Different: {names} {self._other_splits}"
        amount = f"{sum(group.count for group in self.groups):,} of {self.tried:,} texts tried"
        if corpus:
            amount += f", and on {corpus.affected:,} of {counted(corpus.documents, 'document')}"
        return f"Different: {names} give different IDs on {amount}."

    @property
    def _other_splits(self) -> str:
        """An entry that one lacks must split otherwise, so such texts are counted apart."""
        unshared = sum(group.count for group in self.groups if group.kind == UNSHARED)
        others = sum(group.count for group in self.groups) - unshared
        tried = f"{others:,} of the {self.tried - unshared:,} texts tried"
        if unshared:
            tried += " that use only entries which both have. "
            tried += f"The other {unshared:,} use an entry that one lacks"
        if not (corpus := self.corpus):
            return f"give different splits on {tried}."
        documents = f"{corpus.affected:,} of {counted(corpus.documents, 'document')}"
        return f"give different splits on {documents}, and on {tried}."

    def rows(self) -> ResultRows:
        """One for each change in the files, then one for each kind of difference in the IDs."""
        found = [(change.part, change.summary, change.count) for change in self.changes]
        part = "splits" if self.ignore_ids else "IDs"
        found += [(part, group.kind, group.count) for group in self.groups]
        if self.corpus and self.corpus.affected:
            found.append(("corpus", self.corpus.summary, self.corpus.affected))
        return [{"part": part, "what": what, "count": count} for part, what, count in found]

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "same": self.same,
            "ignore_ids": self.ignore_ids,
            "first": self.first.name,
            "second": self.second.name,
            "tried": self.tried,
            "changes": [change.to_dict() for change in self.changes],
            "groups": [group.to_dict() for group in self.groups],
            "corpus": self.corpus.to_dict() if self.corpus else None,
            "notes": self.notes,
        }


def diff(
    first: TokenizerLike,
    second: TokenizerLike,
    corpus: Corpus | Paths | Iterable[str] | None = None,
    *,
    ignore_ids: bool = False,
    progress: Progress | None = None,
) -> Diff:
    """Compare two tokenizers' files, and their IDs on every entry, on probes and on `corpus`.

    `corpus` is a `Corpus`, a `Path`, or texts. `progress` follows the reading of files.
    `ignore_ids` compares splits alone: an entry is the same under any ID.
    """
    texts, (one, other) = files_or_texts(corpus), load_all([first, second])
    partners = partners_of(one, other)
    trial = Trial(one, other, partners, ignore_ids=ignore_ids)
    affected = None if texts is None else documents.scan(texts, (one, other), trial, progress)
    notes = list(texts.notes) if isinstance(texts, Corpus) else []
    changes = Files(one, other, partners).changes()
    trial.add_probes([spelling for change in changes for spelling in change.suspects])
    trial.add_entries()
    changes += stored_changes(one, other)
    groups, tried = [*trial.groups(), *pair_groups(one, other, trial.matches)], trial.size
    try:
        templates = Templates(one, other)
    except TokvizError as error:
        notes.append(f"The chat templates were not compared. {error.problem}")
    else:
        changes += templates.changes()
        groups += templates.groups(trial.matches)
        tried += templates.tried
    return Diff(one, other, tried, changes, groups, affected, notes, ignore_ids)
