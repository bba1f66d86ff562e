"""A visitor's corpus under each tokenizer, which Corpus shows and Inspect takes its bars from."""

from typing import Any

import tokviz
from tokviz.app.state import jobs
from tokviz.app.state.files import Documents
from tokviz.app.state.workspace import Workspace
from tokviz.core.scores import Scores
from tokviz.core.tokenizer import Tokenizer
from tokviz.progress import Progress


def _source(documents: Documents | None) -> "tokviz.Corpus | list[str]":
    from tokviz.analysis.corpus.premiums import sample_translations

    example = "\n\n".join(sample_translations().values()).split("\n\n")
    return documents.corpus() if documents else example


def _profile(documents: Documents | None, tokenizer: Tokenizer) -> "tokviz.Profile":
    return tokviz.profile(_source(documents), tokenizer)


def savings(
    documents: Documents | None, tokenizer: Tokenizer, progress: Progress
) -> "tokviz.Savings":
    return tokviz.savings(_source(documents), tokenizer, progress=progress)


def profiles(
    workspace: Workspace,
    documents: Documents | None,
    tokenizers: list[Tokenizer],
    progress: Progress | None,
) -> "tokviz.Profiles":
    """Of the example if there are no `documents`. New tokenizers share one reading."""
    cache = workspace.cache
    known = {t: found for t in tokenizers if (found := cache.peek(_profile, documents, t))}
    if new := [tokenizer for tokenizer in tokenizers if tokenizer not in known]:
        made: Any = jobs.run_on(
            documents, tokviz.profile, _source(documents), new, progress=progress
        )
        known |= zip(new, made, strict=True)
    for tokenizer, profile in known.items():
        cache.put(_profile, (documents, tokenizer), profile)
    return tokviz.Profiles(known[tokenizer] for tokenizer in tokenizers)


def measured_scores(workspace: Workspace, tokenizer: Tokenizer) -> Scores | None:
    """From the corpus as it is now, if this tokenizer has been through it."""
    documents = workspace.files["corpus"].documents()
    found = workspace.cache.peek(_profile, documents, tokenizer) if documents else None
    return found.scores if found else None
