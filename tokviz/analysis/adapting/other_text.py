"""How an adapted tokenizer splits text that it wasn't adapted to."""

import inspect
import textwrap
from collections.abc import Iterator
from functools import cache

import numpy as np

from tokviz.analysis.checks import probes
from tokviz.analysis.checks.anatomy import reserved_spellings
from tokviz.analysis.checks.evidence import quoted
from tokviz.analysis.checks.pair import encode_all, equal_rows
from tokviz.analysis.corpus.premiums import sample_translations
from tokviz.columns import Ints
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.huggingface.engine import HuggingFaceEngine
from tokviz.result import ResultRows
from tokviz.wording import counted

_PROSE_CHARACTERS = 30_000


@cache
def _samples() -> dict[str, str]:
    """Text that every installation has."""
    from pydoc_data.topics import topics

    passages = sample_translations()
    return {
        "English, from Python's manual": "".join(topics.values())[:_PROSE_CHARACTERS],
        "Python code": inspect.getsource(textwrap),
        f"A passage in {len(passages)} languages": "\n".join(passages.values()),
    }


def changes(source: Tokenizer, adapted: Tokenizer, new_ids: Ints) -> ResultRows:
    """For each sample, the share of the source's tokens that `adapted` no longer gives."""
    rows = []
    for name, text in _samples().items():
        old, new = source.tokenize(text), adapted.tokenize(text)
        stays = np.isin(
            old.ends.astype(np.int64) << 32 | new_ids[old.ids],
            new.ends.astype(np.int64) << 32 | new.ids,
        )
        rows.append(
            {
                "sample": name,
                "changed": float(1 - stays.mean()) if len(old) else 0.0,
                "tokens_before": len(old),
                "tokens_after": len(new),
            }
        )
    return rows


def conversion_notes(source: Tokenizer, converted: HuggingFaceEngine) -> Iterator[str]:
    """Where a tokenizer.json can't do what the source's format does, before any entry changes."""
    if isinstance(source.engine, HuggingFaceEngine):
        return
    names = reserved_spellings(source)
    texts = [*probes.written(), *names, *(f"a {name} b" for name in names)]
    ours, counts = encode_all(source, texts, parse_special=True)
    theirs = converted.encode_flat(texts, parse_special=True)
    if differing := np.flatnonzero(~equal_rows(ours, counts, *theirs)).tolist():
        example = min((texts[at] for at in differing), key=len)
        yield (
            f"The result is a tokenizer.json, which can't do all that {source.name}'s format "
            f"does. That alone changes {len(differing):,} of {counted(len(texts), 'probe text')}, "
            f"such as {quoted(example)}."
        )
