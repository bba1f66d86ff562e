"""A batch as rows of cells, which the page and the terminal both draw."""

from tokviz.analysis.prompts.batches import Batch
from tokviz.view.labels import label
from tokviz.view.payloads.chips import Payload, excerpt


def grid(batch: Batch, most_rows: int | None = None, most_columns: int | None = None) -> Payload:
    vocabulary = batch.tokenizer.vocabulary

    def cell(id_: int, mask: int, type_id: int) -> Payload:
        role = vocabulary.kind(id_) if mask else "padding"
        return {
            "label": label(vocabulary.spellings[id_]),
            "values": [id_, mask, type_id],
            "role": role,
        }

    lines = zip(
        batch.input_ids[:most_rows],
        batch.attention_mask,
        batch.token_type_ids,
        batch.cut,
        strict=False,
    )
    rows = [
        {
            "cells": list(map(cell, ids[:most_columns], masks, types)),
            "cut": list(map(excerpt, filter(None, cut))),
        }
        for ids, masks, types, cut in lines
    ]
    return {"names": ["input ID", "attention", "type ID"], "rows": rows}
