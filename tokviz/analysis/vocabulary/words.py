"""The ways in which a vocabulary writes a word: in any case, and with or without a space."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from tokviz.analysis.vocabulary.search import search
from tokviz.columns import Ints
from tokviz.core.fast.parts import size_of
from tokviz.core.tokenizer import Tokenization, Tokenizer
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike, load
from tokviz.result import Result, ResultRows, rows_of
from tokviz.wording import counted

# OpenAI's API takes a bias from minus this, which bans a token, to this, which forces it.
STRONGEST_BIAS = 100
# What may stand before a word. Several, since any one might merge with it or become a space.
_LEADS = ("", "\n", "(", "0", "a", "中")


def logit_bias(ids: Ints, bias: float = STRONGEST_BIAS) -> dict[str, float]:
    if not isinstance(bias, Real) or not abs(bias) <= STRONGEST_BIAS:
        raise TokvizError(
            f"A bias is a number from -{STRONGEST_BIAS} to {STRONGEST_BIAS}, not {bias!r}."
        )
    return dict.fromkeys(map(str, ids.tolist()), int(bias) if bias % 1 == 0 else float(bias))


@dataclass(frozen=True, eq=False)
class WordTokens(Result):
    tokenizer: Tokenizer
    # Each word's tokens. One that no single token spells has none, and a note.
    by_word: dict[str, Ints]
    notes: list[str]

    @property
    def ids(self) -> Ints:
        return np.concatenate([*self.by_word.values()])

    def logit_bias(self, bias: float = STRONGEST_BIAS) -> dict[str, float]:
        """What an API takes as `logit_bias`: 100 forces these tokens, and -100 bans them."""
        return logit_bias(self.ids, bias)

    def rows(self) -> ResultRows:
        frame_of = self.tokenizer.vocabulary.to_frame
        return [
            {"word": word} | row
            for word, ids in self.by_word.items()
            for row in rows_of(frame_of(ids))
        ]


def _spelling(word: str, tokenizer: Tokenizer) -> Ints:
    """The entries that spell `word`. Some formats put the space after a word, not before it."""
    spellings, lower, upper = tokenizer.vocabulary.spellings, word.lower(), word.upper()
    # Reading only entries that are short enough and start right keeps a click on a token quick.
    forms = [form.encode() for form in (word, lower, upper)]
    is_near = spellings.lengths <= max(map(len, forms)) + 1
    is_near &= np.isin(spellings.first_bytes, [ord(" "), *(form[0] for form in forms)])

    def spells(id_: int) -> bool:
        text = spellings[id_].decode(errors="surrogateescape")
        text = text[1:] if text.startswith(" ") else text.removesuffix(" ")
        return text.lower() == lower or text == upper

    return np.array([*filter(spells, np.flatnonzero(is_near).tolist())], np.int64)


def word_tokens(words: str | Iterable[str], tokenizer: TokenizerLike, **filters: Any) -> WordTokens:
    """Every single token that spells one of `words`, among those that pass `search`'s filters."""
    tokenizer = load(tokenizer)
    is_several = isinstance(words, Iterable) and not isinstance(words, str | bytes)
    given: Any = words if is_several else [words]
    distinct: dict[str, str] = {}
    for word in given:
        size_of(word, name="A word")
        if not word.strip():
            raise TokvizError("A word can't be empty, or only whitespace.")
        distinct.setdefault(word.strip().lower(), word.strip())
    if not distinct:
        raise TokvizError("Give at least one word.")
    passing, by_word, notes = search(tokenizer, **filters), {}, []
    for word in distinct.values():
        ids = _spelling(word, tokenizer)
        by_word[word] = passing[np.isin(passing, ids)]
        if not len(ids):
            count = counted(len(_inside_text(f" {word}", tokenizer)), "token")
            notes.append(
                f"No single token of {tokenizer.name} spells {word!r}, so it is left out. After "
                f"a space it takes {count}."
            )
        elif not len(by_word[word]):
            notes.append(f"The filters leave out every token that spells {word!r}.")
    return WordTokens(tokenizer, by_word, notes)


def _starts_with_space(tokens: Tokenization) -> bool:
    return tokens.tokenizer.vocabulary.spellings.join(tokens.ids[:1]).startswith(b" ")


def adds_first_space(tokenizer: Tokenizer) -> bool:
    return _starts_with_space(tokenizer.tokenize("a"))


def _inside_text(form: str, tokenizer: Tokenizer) -> Tokenization:
    """The tokens of `form` where it isn't a text's start, to which a tokenizer may add a space."""
    if adds_first_space(tokenizer):
        for lead in _LEADS:
            tokens, size = tokenizer.tokenize(lead + form), len(lead)
            own = tokens.starts >= size
            spelled = tokenizer.vocabulary.spellings.join(tokens.ids[own])
            spaces = len(spelled) - len(spelled.lstrip(b" "))
            if (tokens.ends[~own] <= size).all() and spaces == form.startswith(" "):
                starts, ends = tokens.starts[own] - size, tokens.ends[own] - size
                ids, body = tokens.ids[own], slice(None)
                return replace(tokens, text=form, ids=ids, starts=starts, ends=ends, body=body)
    return tokenizer.tokenize(form)


def variants(word: str, tokenizer: TokenizerLike) -> list[Tokenization]:
    """A word in lower case, capitalized and in upper case, each with and without a space before.

    Each is encoded as it would be inside a text. The rest of its `word_tokens` follow.
    """
    size_of(word)
    bare, tokenizer = word.strip(), load(tokenizer)
    if not bare:
        return []
    cases = (bare, bare.lower(), bare.capitalize(), bare.upper())
    forms = dict.fromkeys(space + case for case in cases for space in ("", " "))
    found = [_inside_text(form, tokenizer) for form in forms]
    listed = {int(tokens.ids[0]) for tokens in found if len(tokens) == 1}
    for id_ in sorted({*_spelling(bare, tokenizer).tolist()} - listed):
        text = tokenizer.vocabulary.text(id_)
        # A piece such as "##yes" or "<0x61>" tells it from the form with the same text.
        if text in forms and not tokenizer.engine.has_base64_pieces:
            text = tokenizer.vocabulary.piece(id_)
        found.append(replace(tokenizer.from_ids([id_]), text=text, ends=np.array([len(text)])))
    return found
