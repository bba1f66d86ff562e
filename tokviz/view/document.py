"""The token view with its data inside: for a standalone page, a notebook or a fixed panel."""

import html
import json

from tokviz.analysis.compare.comparison import Comparison
from tokviz.core.tokenizer import Tokenization
from tokviz.view.bundle import script, styles
from tokviz.view.payloads.blocks import Blocks
from tokviz.view.payloads.lanes import LaneBlocks
from tokviz.view.payloads.shapes import Fixed, Whole
from tokviz.view.payloads.tokens import TABLE_SORTS, TokenBlocks

_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{title}</title><style>{styles}</style></head>
<body class="tokviz-page"><h1>{title}</h1><script type="module">{script}
standalone({payload});
</script></body></html>
"""


def blocks_of(result: Tokenization | Comparison) -> Blocks:
    return LaneBlocks(result) if isinstance(result, Comparison) else TokenBlocks(result)


def embed(blocks: Blocks, most_blocks: int | None = None) -> Whole:
    """All that the view needs to draw a result with no server."""
    head = blocks.head()
    if most_blocks is not None and head["blockCount"] > most_blocks:
        head["blockCount"] = most_blocks
        head["notices"].append(
            "Only the start of this long text is drawn here. The totals are for all of it."
        )
        if head["kind"] == "tokens":
            head["lowest"] = [place for place in head["lowest"] if place["block"] < most_blocks]
            head["drawnTokens"] = int(blocks.bounds[most_blocks])
    found, orders = blocks.found(range(head["blockCount"])), {}
    if isinstance(blocks, TokenBlocks):
        orders = {sort: blocks.sorted_ids(sort).tolist() for sort in TABLE_SORTS}
    return {"kind": "whole", "head": head, "found": found, "orders": orders}


def page_of(payload: Fixed, title: str) -> str:
    return _PAGE.format(
        title=html.escape(title),
        styles=styles(),
        script=script(),
        payload=json.dumps(payload, separators=(",", ":")).replace("<", "\\u003c"),
    )


def to_html(result: Tokenization | Comparison, *, most_blocks: int | None = None) -> str:
    """A page that shows `result` and needs no network."""
    blocks = blocks_of(result)
    title = ", ".join(lane.tokenizer.label for lane in blocks.lanes)
    return page_of(embed(blocks, most_blocks), title)
