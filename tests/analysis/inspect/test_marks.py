"""Budgets and glitch candidates, marked in a text's tokens."""

import numpy as np

import tokviz
from tests.support import load


def test_a_budget_and_glitch_candidates():
    tokens = load("gpt2").tokenize("One two InstoreAndOnline")
    assert tokviz.marks(tokens, budget=len(tokens), glitches=np.array([7])) == ({}, [])
    tags, notes = tokviz.marks(tokens, budget=1, glitches=tokens.ids[1:2])
    assert tags["over budget"].tolist() == [False] + [True] * (len(tokens) - 1)
    assert np.flatnonzero(tags["glitch?"]).tolist() == [1]
    assert "ends at character 3" in notes[0]
