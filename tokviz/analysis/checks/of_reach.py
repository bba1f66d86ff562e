"""The check that every entry can come out of some text, and if not, what stands in its way."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from tokviz.analysis.checks.edits import Edit
from tokviz.analysis.checks.evidence import Evidence, quoted
from tokviz.analysis.checks.findings import Finding, Severity
from tokviz.analysis.checks.split_rules import wrong_rule
from tokviz.analysis.checks.stated import ADDED, content_of, own_json
from tokviz.analysis.vocabulary.reachability import never_in_utf8, unreachable
from tokviz.core.encoder import derived
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import Added, Kind, any_of
from tokviz.engines.gguf.engine import GgufEngine
from tokviz.engines.gguf.vocabulary import TokenType
from tokviz.readers.requests.conversation import dumped
from tokviz.sources.settings import CONFIG
from tokviz.wording import counted, listed, noun

_SHOWN_ENTRIES = 8
# Published vocabularies have a few such entries. More than this share points to lost merges.
_USUAL_SHARE = 0.02
# Such as [unused7], [PAD32001] and <dummy32002>, which converters don't always mark as unused.
_PLACEHOLDER = re.compile(r" ?([<\[]\S*[A-Za-z]{3}\S*\d\S*[>\]]|madeupword\d+)")


def _text(tokenizer: Tokenizer, id_: int) -> str:
    return tokenizer.engine.word_spellings[id_].decode(errors="replace")


def _lost_entries(tokenizer: Tokenizer) -> list[int]:
    """The unreachable entries, less those that were never meant to come out."""
    engine, kinds = tokenizer.engine, tokenizer.vocabulary.kinds
    # A fallback byte is spare by design, where the vocabulary also has it as a character.
    is_spare = never_in_utf8(tokenizer) | (kinds == Kind.BYTE)
    if isinstance(engine, GgufEngine):
        is_spare[np.flatnonzero(engine.vocabulary.types == TokenType.UNUSED)] = True
    elif engine.algorithm != "BPE":  # Only BPE marks an entry unused because its merge is gone.
        is_spare |= kinds == Kind.UNUSED
    ids = np.flatnonzero(derived(tokenizer, unreachable) & ~is_spare).tolist()
    return [
        i for i in ids if kinds[i] == Kind.ADDED or not _PLACEHOLDER.fullmatch(_text(tokenizer, i))
    ]


def _shadows(tokenizer: Tokenizer, suspects: list[int]) -> dict[Added, list[int]]:
    """Each added token that is cut out of learned entries, with those entries."""
    kinds, added = tokenizer.vocabulary.kinds, tokenizer.engine.added_tokens()
    # Runs of spaces are added on purpose, to take the place of the learned ones.
    tokens = {
        t.id: t for t in added if t.content.strip() and (not t.special or t.content.isalnum())
    }
    if not tokens:
        return {}
    # Here a special token is matched only on request, and in transformers it always is.
    if any(token.special for token in tokens.values()):
        suspects = tokenizer.vocabulary.ids.tolist()
    holds = re.compile(any_of(token.content for token in tokens.values()), re.IGNORECASE).search
    found: dict[Added, list[int]] = {}
    for id_ in suspects:
        if kinds[id_] <= Kind.CHARACTER and holds(text := _text(tokenizer, id_)):
            given = tokenizer.encode(text, parse_special=True).tolist()
            if token := next(filter(None, map(tokens.get, given)), None):
                found.setdefault(token, []).append(id_)
    return found


def _retyping(tokenizer: Tokenizer, tokens: list[Added], learned: set[str]) -> Iterator[Edit]:
    """In a GGUF file, an entry's type is what makes it an added token."""
    file, key = tokenizer.origin.file_name, "tokenizer.ggml.token_type"
    for type_, is_learned in ((TokenType.NORMAL, True), (TokenType.UNUSED, False)):
        if ids := sorted(t.id for t in tokens if (t.content in learned) == is_learned):
            which = f"{noun(len(ids), 'ID')} {_named(ids)}"
            words = f"set {key} in {file} to {type_.value} ({type_.name.lower()}) for {which}"
            yield from (Edit(file, (key, id_), type_.value, words=words) for id_ in ids)


def _would_renumber(tokenizer: Tokenizer, gone: set[str]) -> bool:
    """Tokens that were added after the last entry are numbered in a row."""
    last_entry = np.flatnonzero(tokenizer.vocabulary.kinds <= Kind.CHARACTER).max()
    after = sorted((t.id, t.content) for t in tokenizer.engine.added_tokens() if t.id > last_entry)
    stays = [content not in gone for _, content in after]
    return stays != sorted(stays, reverse=True)


def _unshadowing(tokenizer: Tokenizer, tokens: list[Added]) -> Iterator[Edit]:
    """A new word is kept, but only where it stands alone. Any other such token is taken out."""
    settings = tokenizer.origin.settings
    learned = {merge[2] for merge in tokenizer.engine.merges() or ()}
    if isinstance(tokenizer.engine, GgufEngine):
        yield from _retyping(tokenizer, tokens, learned)
        return
    in_file = enumerate(own_json(tokenizer).get("added_tokens", []))
    in_config = (settings.json(CONFIG).get("added_tokens_decoder") or {}).items()
    places: dict[tuple[str, str], dict[str, Any]] = {
        # From the last back, so that taking one out of the list moves none that is still to come.
        (tokenizer.origin.file_name, "added_tokens"): {
            token["content"]: at for at, token in reversed([*in_file])
        },
        (CONFIG, "added_tokens_decoder"): {content_of(token) or "": at for at, token in in_config},
    }
    flagged = {content for found in places.values() for content in found}
    kept = flagged & {
        t.content for t in tokens if t.content.isalnum() and (t.special or t.content not in learned)
    }
    gone = {token.content for token in tokens} - kept
    if _would_renumber(tokenizer, gone):
        return
    for (file, key), found in places.items():
        if some := [content for content in found if content in kept]:
            words = f"set single_word to true for {_named(some)} in {key} in {file}"
            yield from (Edit(file, (key, found[c], "single_word"), True, words=words) for c in some)
        if some := [content for content in found if content in gone]:
            words = f"remove {_named(some)} from {key} in {file}"
            yield from (Edit(file, (key, found[c]), action="remove", words=words) for c in some)
    if some := [content for content in settings.json(ADDED) if content in gone]:
        words = f"remove {_named(some)} from {ADDED}"
        yield from (Edit(ADDED, (content,), action="remove", words=words) for content in some)


def _named(values: list[str] | list[int]) -> str:
    return listed([*map(dumped, values)], most=_SHOWN_ENTRIES)


def _evidence(
    tokenizer: Tokenizer, ids: list[int], *, parse_special: bool = False
) -> list[Evidence]:
    text = _text(tokenizer, ids[0])
    given = tokenizer.encode(text, parse_special=parse_special)
    return [
        Evidence.of("Unreachable", tokenizer, ids[:_SHOWN_ENTRIES]),
        Evidence.of(f"{quoted(text)} gives", tokenizer, given),
    ]


def _of_shadows(tokenizer: Tokenizer, shadows: dict[Added, list[int]]) -> Iterator[Finding]:
    # A word that matches only where it stands alone is meant to take that place.
    tokens = [token for token in shadows if not (token.single_word and token.content.isalnum())]
    if not tokens:
        return
    ids = [id_ for token in tokens for id_ in shadows[token]]
    ids.sort(key=lambda id_: -len(_text(tokenizer, id_)))
    names = listed([quoted(token.content) for token in tokens])
    subject = f"tokens {names} are" if tokens[1:] else f"token {names} is"
    edits = [*_unshadowing(tokenizer, tokens)]
    unless = "Unless the model was trained like this"
    advice = (
        "If it was, change nothing."
        if edits
        else f"{unless}, add the tokens again to the original tokenizer, with an unused "
        f"placeholder for {names}. Taking one out would renumber those after it."
    )
    yield Finding(
        Severity.WARNING,
        f"The added {subject} also matched inside other words, so "
        f"{counted(len(ids), 'entry', 'entries')} that the model learned can't be reached.",
        advice,
        _evidence(tokenizer, ids, parse_special=True),
        edits,
        unless,
    )


def _of_the_rest(tokenizer: Tokenizer, ids: list[int]) -> Finding:
    vocabulary, file = tokenizer.vocabulary, tokenizer.origin.file_name
    amount = counted(len(ids), "entry", "entries")
    problem = f"{amount} can't be reached: no text that was tried gives them."
    # Added tokens first: someone meant those to be used.
    evidence = _evidence(tokenizer, sorted(ids, key=lambda i: vocabulary.kinds[i] != Kind.ADDED))
    if len(ids) <= _USUAL_SHARE * len(vocabulary):
        advice = (
            "None is needed: published vocabularies have a few. Don't rely on their embeddings."
        )
        return Finding(Severity.NOTE, problem, advice, evidence)
    unmerged = (vocabulary.kinds[ids] == Kind.UNUSED).mean()
    if unmerged > 0.5 and tokenizer.engine.merges() is not None:
        if tokenizer.engine.model_header():
            place = f"tokenizer.ggml.merges in {file}"
        else:
            place = f"model.merges in {file}" if own_json(tokenizer) else "merges.txt"
        advice = (
            f"Restore {place} from the original tokenizer. If the entries are new, make them added "
            "tokens."
        )
        return Finding(Severity.WARNING, f"{problem} Most have no merge.", advice, evidence)
    advice = (
        f"The normalizer or the split pattern of {file or 'the tokenizer'} may not be the one that "
        "the entries were learned under. Diff it against the original tokenizer."
    )
    return Finding(Severity.WARNING, problem, advice, evidence)


def unreachable_entries(tokenizer: Tokenizer) -> Iterator[Finding]:
    if rule := wrong_rule(tokenizer):
        # Trying the 25,000 entries that Llama 3 then loses in every context takes half a minute.
        evidence = _evidence(tokenizer, rule.cut)
        yield Finding(Severity.WARNING, rule.cause, rule.advice, evidence, [rule.edit])
        yield from _of_shadows(tokenizer, _shadows(tokenizer, tokenizer.vocabulary.ids.tolist()))
        return
    lost = _lost_entries(tokenizer)
    shadows = _shadows(tokenizer, lost)
    yield from _of_shadows(tokenizer, shadows)
    explained = {id_ for ids in shadows.values() for id_ in ids}
    if rest := [id_ for id_ in lost if id_ not in explained]:
        yield _of_the_rest(tokenizer, rest)
