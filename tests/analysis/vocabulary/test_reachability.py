"""Which entries no text can produce."""

import numpy as np
import pytest
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

import tokviz
from tokviz.analysis.vocabulary.reachability import unreachable


@pytest.mark.parametrize("count", [1, 1000])
def test_entries_that_need_text_on_both_sides_are_reached(count):
    pieces = ["?", "lost", *(f"<{number}>" for number in range(count))]
    built = Tokenizer(models.WordLevel({piece: i for i, piece in enumerate(pieces)}, "?"))
    built.pre_tokenizer = pre_tokenizers.Split(Regex(r"(?<=q )<\d+>(?=!)"), "removed", invert=True)
    assert np.flatnonzero(unreachable(tokviz.load(built))).tolist() == [1]
