"""Embedding tables from the Hub, against a server on loopback."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save

import tokviz
from tokviz.analysis.weights.embedding_table import checkpoint_for

TINY = tokviz.train("low lower lowest newer wider " * 3, "bpe", 262).tokenizer
# Eighths are exact in every format.
TABLE = np.random.default_rng(0).integers(-40, 40, (320, 8)).astype(np.float32) / 8


def checkpoint(**others):
    return save({"model.embed_tokens.weight": TABLE, **others})


def test_only_the_table_is_downloaded_and_only_once(hub):
    shards = {
        "model.embed_tokens.weight": "b.safetensors",
        "lm_head.weight": "c.safetensors",
        "x": "a.safetensors",
    }
    hub.files = {
        "tokenizer.json": TINY.engine.source.encode(),
        "model.safetensors.index.json": json.dumps({"weight_map": shards}).encode(),
        "b.safetensors": checkpoint(layer=np.zeros(10**6, "f4")),
        "c.safetensors": save({"lm_head.weight": -TABLE}),
    }
    assert checkpoint_for(TINY, "some/model").download_bytes == TABLE.nbytes
    table = tokviz.embeddings("some/model")
    assert hub.bytes_sent < 100_000
    hub.fault = (500, "")
    again = tokviz.embeddings(TINY, "some/model")
    assert not table.tied and not again.tied and (again.vectors == TABLE[:262]).all()
    assert tokviz.glitches(again).indicator == pytest.approx(np.linalg.norm(TABLE[:262], axis=1))
    assert (tokviz.embeddings(tokviz.load("some/model")).vectors == TABLE[:262]).all()
    cached = checkpoint_for(TINY, "some/model").tensor.file
    assert (load_file(cached)["model.embed_tokens.weight"] == TABLE).all()


@pytest.mark.parametrize(
    ("fault", "message"), [("cut", "cut off"), ("no ranges", "part of a file")]
)
def test_a_failed_download_leaves_nothing(hub, empty_folders, fault, message):
    hub.files, hub.fault = {"model.safetensors": checkpoint()}, fault
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.embeddings(TINY, "some/model")
    assert not list(empty_folders.rglob("*.safetensors"))
