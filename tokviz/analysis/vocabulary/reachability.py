"""Which entries no text can produce."""

from itertools import product

import numpy as np

from tokviz.columns import Flags
from tokviz.core.fast.routes import engine_errors
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import Kind

# An entry may need something before it (it continues a word, or would get a prefix space) or
# after it (it ends in whitespace). Several letters, since any one might merge with the entry.
_BEFORE = ("", "a", "\n", "0", "!", "q", "ж", "ʔ", "ა", "\ue000", "中", "a ")
_AFTER = ("", " a", "a", "0", "\n", "!", "LL")


def never_in_utf8(tokenizer: Tokenizer) -> Flags:
    """Which entries start with a byte that UTF-8 never has."""
    first = tokenizer.vocabulary.spellings.first_bytes
    return (first >= 0xF5) | (first == 0xC0) | (first == 0xC1)


def unreachable(tokenizer: Tokenizer, first_id: int = 0) -> Flags:
    """Which entries don't come out when their own text goes in, alone or beside other text.

    Special tokens and parts of a character can't be tested so, and are taken to be reachable.
    Entries before `first_id` aren't tried.
    """
    vocabulary = tokenizer.vocabulary
    untestable = vocabulary.partial | np.isin(vocabulary.kinds, (Kind.SPECIAL, Kind.UNKNOWN))
    untestable[:first_id] = True
    ids = vocabulary.ids[~untestable[vocabulary.ids]]
    spellings = tokenizer.engine.word_spellings.to_list()
    for after, before in product(_AFTER, _BEFORE):
        if len(ids):
            texts = [before + spellings[id_].decode() + after for id_ in ids.tolist()]
            with engine_errors(tokenizer.name):
                found, counts = tokenizer.engine.encode_flat(texts, False)
            owners = np.repeat(ids, counts)
            ids = ids[~np.isin(ids, owners[found == owners])]
    flags = never_in_utf8(tokenizer)
    flags[ids] = True
    return flags
