from functools import cache

import numpy as np
import pytest
from safetensors.numpy import save

import tokviz
from tests.support import load

TINY = tokviz.train("low lower lowest newer wider " * 3, "bpe", 262).tokenizer
# Eighths are exact in every format.
TABLE = np.random.default_rng(0).integers(-40, 40, (320, 8)).astype(np.float32) / 8


@cache
def real(name):
    return tokviz.embeddings(load(name))


def checkpoint(dtype="F32", **others):
    stored = {
        "F32": TABLE,
        "F16": TABLE.astype("f2"),
        "BF16": (TABLE.view("u4") >> 16).astype("u2"),
    }[dtype]
    data = save({"model.embed_tokens.weight": stored, **others})
    length = int.from_bytes(data[:8], "little")
    header = data[8 : 8 + length].replace(b'"U16"', b'"BF16"')
    return len(header).to_bytes(8, "little") + header + data[8 + length :]


def test_gpt2s_published_figures():
    found = tokviz.glitches(real("gpt2"))
    assert found.indicator.mean() == pytest.approx(0.536, abs=0.0005)
    assert found.indicator.std() == pytest.approx(0.070, abs=0.0005)
    assert found.indicator[40241] == pytest.approx(0.00144, abs=0.00001)
    assert found.indicator[23282] == pytest.approx(0.447, abs=0.0005)
    assert 40241 in found.candidates[:20] and 23282 not in found.candidates
    assert (np.diff(found.indicator[found.candidates]) >= 0).all()


def test_entries_marked_as_unused_are_a_reference():
    found = tokviz.glitches(real("bert"))
    assert "994 known-unused" in found.summary
    assert {load("bert").vocabulary.kind(id_) for id_ in found.candidates} == {"learned"}


@pytest.mark.parametrize("name", ["t5", "smollm2", "google/flan-t5-small"])
def test_without_a_sound_indicator_nothing_is_listed(name):
    found = tokviz.glitches(real(name))
    assert found.rows() == [] and "no sound indicator" in found.summary


def test_neighbours_and_map():
    table = real("gpt2")
    rows = table.neighbors(" dog", 5)
    assert rows[0]["text"] == " dogs" and rows == table.neighbors(3290, 5)
    one, other = table.vectors[3290], table.vectors[rows[0]["id"]]
    assert rows[0]["similarity"] == pytest.approx(
        one @ other / np.linalg.norm(one) / np.linalg.norm(other), abs=1e-5
    )
    assert [point["text"] for point in table.map(" dog cat") if point["in_text"]] == [
        " dog",
        " cat",
    ]
    assert "50,257 tokens × 768" in table.description


@pytest.mark.parametrize("dtype", ["F32", "F16", "BF16"])
def test_each_number_format_without_the_padding_rows(dtype, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(checkpoint(dtype))
    table = tokviz.embeddings(TINY, tmp_path)
    assert table.tied and (table.vectors == TABLE[:262]).all()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (save({"wte.weight": TABLE[:200]}), "200 embeddings and .* 262 IDs"),
        (save({"wte.weight": np.ones((5001, 2), "f4")}), "don't belong together"),
        (save({"other": TABLE}), "no tensor"),
        (save({"wte.weight": TABLE.astype("i1")}), "I8"),
        (checkpoint()[:-5000], "incomplete"),
        (b"version https://git-lfs", "no safetensors header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_checkpoints(data, message, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(data)
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.embeddings(TINY, tmp_path / "model.safetensors")
