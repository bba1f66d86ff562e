"""When a count is low only because the tokenizer destroyed the text."""

from tokviz.core.tokenizer import Tokenization
from tokviz.engines.base import Kind
from tokviz.result import ResultRows

# With more of its characters than this lost as unknown, a count says nothing of a text's cost.
LOST_SHARE = 0.01


def unknown_share(tokens: Tokenization) -> float:
    """The share of the text's characters that became unknown tokens."""
    unknown = tokens.tokenizer.vocabulary.kinds[tokens.ids] == Kind.UNKNOWN
    lost = int((tokens.ends[unknown] - tokens.starts[unknown]).sum())
    return lost / len(tokens.text) if tokens.text else 0.0


def loss_notes(rows: ResultRows) -> list[str]:
    lossy = (row["tokenizer"] for row in rows if row["lossy"])
    return [f"{name} loses text as unknown, so its count isn't ranked." for name in lossy]
