"""Vocabularies: their kinds and scores."""

import numpy as np
import pytest

import tokviz
from tests.support import NAMES, load
from tokviz.analysis.vocabulary.facts import distributions


@pytest.mark.parametrize(
    ("name", "piece", "id_", "score", "normalized"),
    [
        ("gemini-1.5", "the", 1175, -702, 0.99725),
        ("gemini-1.5", ".", 235265, -234_792, 0.08103),
        ("gemini-1.5", "in", 473, 0, 1),
        ("t5", "▁the", 8, -3.9599, 0.83179),
        ("mistral-v3", "▁the", 1040, -13, 0.99965),
        ("gpt2", "Ġthe", 262, -6, 0.99988),
        ("p50k_base", "IHRoZQ==", 262, -6, 0.99988),
    ],
)
def test_known_scores(name, piece, id_, score, normalized):
    row = load(name).vocabulary.to_frame(np.array([id_])).iloc[0]
    assert row.piece == piece
    assert row.score == pytest.approx(score, abs=5e-5)
    assert row.normalized == pytest.approx(normalized, abs=5e-6)


def test_geminis_vocabulary():
    gemini = load("gemini-1.5")
    frame, facts = gemini.vocabulary.to_frame(), tokviz.facts(gemini)
    assert list(frame.columns) == ["id", "piece", "text", "kind", "score", "normalized"]
    assert facts["kinds"] == {
        "learned": 255_495 - 20_720,
        "character": 20_720,
        "byte": 256,
        "added": 245,
        "special": 3,
        "unknown": 1,
    }
    assert (facts["algorithm"], facts["score_sort"], facts["min"]) == (
        "BPE",
        "merge order",
        -255_494,
    )
    assert (frame.score == 0).sum() == 506
    assert (frame.score.mean(), frame.score.median()) == pytest.approx((-127_494.9991, -127_494.5))
    ranked = list(map(gemini.vocabulary.piece, tokviz.search(gemini, learned=True, sort="score")))
    assert (ranked[:5], ranked[:-4:-1]) == (list("𝕳𝕏𖧵𓂸𐍆"), ["in", "▁t", "er"])


def test_sizes_and_ranges():
    assert len(load("gemma-3").vocabulary) == 262_144
    assert len(load("tekken").vocabulary) == 131_072
    assert load("t5").vocabulary.scores.range == pytest.approx((-13.5901, -2.0123), abs=5e-5)
    mistral = load("mistral-v3").vocabulary.scores
    assert mistral.range == (-31_740, -2)
    assert np.isnan(mistral.normalized[mistral.raw == -1e9]).sum() == 15
    assigned = set(load("cl100k_base").vocabulary.ids.tolist())
    assert set(range(100_277)) - assigned == {100_256, *range(100_261, 100_276)}


@pytest.mark.parametrize("name", NAMES)
def test_only_learned_entries_have_bars(name):
    frame = load(name).vocabulary.to_frame()
    assert (frame.normalized.min(), frame.normalized.max()) == (0, 1)
    assert frame.normalized[~frame.kind.isin(["learned", "character"])].isna().all()
    assert not frame.text.str.contains("Ġ.|▁.").mean() > 0.001
    assert {
        sum(row["count"] for row in distributions(load(name))[key])
        for key in ("lengths", "scripts")
    } == {len(frame)}
