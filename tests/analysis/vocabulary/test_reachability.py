"""Which entries no text can produce."""

import numpy as np
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

import tokviz
from tokviz.analysis.vocabulary.reachability import unreachable


def test_one_entry_among_many_that_needs_text_on_both_sides_is_reached():
    pieces = ["?", *(f"lost{number}" for number in range(500)), "<1>"]
    built = Tokenizer(models.WordLevel({piece: i for i, piece in enumerate(pieces)}, "?"))
    built.pre_tokenizer = pre_tokenizers.Split(Regex(r"(?<=q )<\d+>(?=!)"), "removed", invert=True)
    assert np.flatnonzero(unreachable(tokviz.load(built))).tolist() == [*range(1, 501)]
