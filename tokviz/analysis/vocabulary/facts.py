"""Describe a vocabulary."""

from typing import Any

import numpy as np

from tokviz.analysis.vocabulary.search import SCRIPTS, index_of
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import KIND_NAMES
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike, load

LONGEST_BIN = 20


def facts(tokenizer: TokenizerLike) -> dict[str, Any]:
    """Size, kinds, scores, special tokens, limit and source. Scores are of learned entries."""
    tokenizer = load(tokenizer)
    vocabulary, engine = tokenizer.vocabulary, tokenizer.engine
    learned = vocabulary.scores.raw[vocabulary.scores.learned]
    counts = np.bincount(vocabulary.kinds[vocabulary.ids]).tolist()
    figures: dict[str, Any] = {"min": np.min, "max": np.max, "mean": np.mean, "median": np.median}
    return {
        "name": tokenizer.name,
        "engine": engine.library,
        "algorithm": engine.algorithm,
        "size": len(vocabulary),
        "kinds": {kind: count for kind, count in zip(KIND_NAMES, counts, strict=False) if count},
        "score_sort": str(engine.score_sort),
        **{name: float(of(learned)) if len(learned) else None for name, of in figures.items()},
        "special_tokens": dict(sorted(engine.specials.items(), key=lambda item: item[1])),
        "add_special": [vocabulary.text(id_) for id_ in engine.prefix + engine.suffix],
        **_from_settings(tokenizer),
        "sha256": tokenizer.origin.sha256,
        "source": tokenizer.origin.source,
    }


def _from_settings(tokenizer: Tokenizer) -> dict[str, Any]:
    settings, notes = tokenizer.origin.settings, list(tokenizer.origin.notes)
    try:
        named, limit, files = settings.special_tokens, settings.length_limit, settings.files_used
    except TokvizError as error:  # The rest of the facts still hold.
        named, limit, files = {}, None, settings.vocabulary_files
        notes.append(f"Its settings can't be read. {error.problem}")
    roles = ("bos_token", "eos_token", "pad_token", "unk_token")
    tokens = {role: named.get(role) for role in roles}
    return {**tokens, "length_limit": limit, "files": files, "notes": notes}


def histogram(values: Any, bins: int = 40) -> list[dict[str, float]]:
    counts, edges = np.histogram(values, bins)
    rows = zip(edges.tolist(), edges[1:].tolist(), counts.tolist(), strict=False)
    return [{"from": low, "to": high, "count": count} for low, high, count in rows]


def distributions(tokenizer: Tokenizer) -> dict[str, list[dict[str, Any]]]:
    """How many entries have each score, length and script."""
    vocabulary, index = tokenizer.vocabulary, index_of(tokenizer)
    lengths = np.bincount(np.minimum(index.lengths[vocabulary.ids], LONGEST_BIN)).tolist()
    scripts = np.bincount(index.scripts[vocabulary.ids]).tolist()
    return {
        "scores": histogram(vocabulary.scores.raw[vocabulary.scores.learned]),
        "lengths": [{"name": size, "count": count} for size, count in enumerate(lengths) if count],
        "scripts": [{"name": SCRIPTS[code], "count": n} for code, n in enumerate(scripts) if n],
    }
