"""A batch as rows of cells, which the page and the terminal both draw."""

from tokviz.analysis.prompts.batches import Batch
from tokviz.view.labels import excerpt, label
from tokviz.view.payloads.shapes import Cell, Grid, GridRow

_DRAWN_ROWS, _DRAWN_COLUMNS = 40, 200


def grid(batch: Batch, *, whole: bool = True) -> Grid:
    most_rows, most_columns = (None, None) if whole else (_DRAWN_ROWS, _DRAWN_COLUMNS)
    vocabulary = batch.tokenizer.vocabulary

    def cell(id_: int, mask: int, type_id: int) -> Cell:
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
    rows: list[GridRow] = [
        {
            "cells": list(map(cell, ids[:most_columns], masks, types)),
            "cut": list(map(excerpt, filter(None, cut))),
        }
        for ids, masks, types, cut in lines
    ]
    is_cut = sum(len(row["cells"]) for row in rows) < sum(map(len, batch.input_ids))
    return {
        "kind": "grid",
        "names": ["input ID", "attention", "type ID"],
        "rows": rows,
        "notice": f"Only {most_rows} × {most_columns} cells are drawn." if is_cut else "",
    }
