"""tokenizer.json under the tokenizers library."""

import tokviz
from tests.support import load


def test_a_tie_between_unigram_paths_is_replayed_as_the_engine_breaks_it():
    (word,) = tokviz.explain("-" * 22, load("t5")).words
    assert word.ids == load("t5").encode("-" * 22).tolist() and word.steps
