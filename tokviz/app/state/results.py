"""From a workspace's text and settings to what its live view shows."""

from dataclasses import replace

import numpy as np

from tokviz.analysis.chunks.budget import budget_end
from tokviz.analysis.compare.comparison import Comparison, compare
from tokviz.app.state.workspace import Workspace
from tokviz.core.tokenizer import Tokenization
from tokviz.readers.id_lists import parse_ids
from tokviz.view.document import Blocks
from tokviz.view.payloads.lanes import LaneBlocks
from tokviz.view.payloads.tokens import TokenBlocks


def comparison(workspace: Workspace) -> Comparison:
    return compare(workspace.text, workspace.lanes, **workspace.switches)


def tokenization(workspace: Workspace) -> Tokenization:
    tokenizer = workspace.lanes[0]
    if workspace.mode == "IDs":
        tokens = tokenizer.from_ids(parse_ids(workspace.texts["IDs"]))
    else:
        tokens = tokenizer.tokenize(workspace.text, **workspace.switches)
    if workspace.use_measured and tokenizer in workspace.measured:
        return replace(tokens, scores=workspace.measured[tokenizer])
    return tokens


def sheet(workspace: Workspace) -> Blocks:
    if workspace.comparing:
        return LaneBlocks(comparison(workspace))
    tokens = tokenization(workspace)
    tags, notices = {}, []
    if workspace.mode == "IDs" and len(tokens):
        shortened = "… (Flow shows all of it)" * (len(tokens.text) > 600)
        notices.append(f"Decoded: {tokens.text[:600]}{shortened}")
    elif workspace.budget and len(tokens) > workspace.budget:
        end = budget_end(tokens, workspace.budget, **workspace.switches)
        tags["over budget"] = (tokens.starts >= end) & (tokens.starts < len(tokens.text))
        notices.append(
            f"A budget of {workspace.budget:,} tokens ends at character {end:,}. The text is "
            f"{len(tokens) - workspace.budget:,} over."
        )
    if (candidates := workspace.glitches.get(tokens.tokenizer.origin.sha256)) is not None:
        tags["glitch?"] = flagged = np.isin(tokens.ids, candidates)
        if flagged.any():
            notices.append(f"Tokens that the model may never have learned: {flagged.sum():,}.")
    return TokenBlocks(tokens, tags, notices=tuple(notices))
