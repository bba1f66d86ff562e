"""The token view with its data inside: for a standalone page, a notebook or a fixed panel."""

import html
import json
import re
from functools import cache
from pathlib import Path

from tokviz.analysis.compare.comparison import Comparison
from tokviz.core.tokenizer import Tokenization
from tokviz.view.payloads.chips import Payload
from tokviz.view.payloads.lanes import LaneBlocks
from tokviz.view.payloads.tokens import TABLE_SORTS, TokenBlocks

Blocks = TokenBlocks | LaneBlocks

_ASSETS = Path(__file__).with_name("assets")
# Each imports only from those before it.
_MODULES = (
    *("dom", "chips", "scroller", "layouts", "summary", "panel"),
    *("navigation", "grid", "viewer", "embedded", "editor", "live", "main"),
)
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


@cache
def script() -> str:
    """The view's JavaScript as one module, since a page with no server can't import files."""
    sources = ((_ASSETS / f"{name}.js").read_text("utf-8") for name in _MODULES)
    return re.sub(
        r"^import [^;]*;\n|^export (?!default)", "", "\n".join(sources), flags=re.MULTILINE
    )


@cache
def styles() -> str:
    return (_ASSETS / "view.css").read_text("utf-8")


def blocks_of(result: Tokenization | Comparison) -> Blocks:
    return LaneBlocks(result) if isinstance(result, Comparison) else TokenBlocks(result)


def embed(sheet: Blocks, most_blocks: int | None = None) -> Payload:
    """All that the view needs to draw `sheet` with no server."""
    head = sheet.head()
    if most_blocks is not None and head["blockCount"] > most_blocks:
        head["blockCount"] = most_blocks
        head["lowest"] = [place for place in head.get("lowest", ()) if place[2] < most_blocks]
        head["notices"] = [
            *head["notices"],
            "Only the start of this long text is drawn here. The totals are for all of it.",
        ]
    payload = {"head": head, **sheet.blocks(range(head["blockCount"]))}
    if isinstance(sheet, TokenBlocks):
        payload["orders"] = {sort: sheet.sorted_ids(sort).tolist() for sort in TABLE_SORTS}
    return payload


def to_html(result: Tokenization | Comparison, *, most_blocks: int | None = None) -> str:
    """A page that shows `result` and needs no network."""
    lanes = result.tokenizations if isinstance(result, Comparison) else [result]
    title = ", ".join(lane.tokenizer.label for lane in lanes)
    payload = json.dumps(embed(blocks_of(result), most_blocks), separators=(",", ":"))
    return _PAGE.format(
        title=html.escape(title),
        styles=styles(),
        script=script(),
        payload=payload.replace("<", "\\u003c"),
    )
