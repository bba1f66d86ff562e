"""Batches and chats in a notebook."""

from tokviz import limits
from tokviz.analysis.prompts.batches import Batch
from tokviz.analysis.prompts.chats import Chat
from tokviz.view.document import embed, page_of
from tokviz.view.notebook.frames import framed, html_of
from tokviz.view.payloads.batch_grid import grid
from tokviz.view.payloads.requests import RequestBlocks


@html_of.register
def _chat(result: Chat) -> str:
    whole = embed(RequestBlocks(result), limits.EMBEDDED_BLOCKS)
    return framed(page_of(whole, "Where the tokens go"), "Request")


@html_of.register
def _batch(result: Batch) -> str:
    return framed(page_of(grid(result, whole=False), result.tokenizer.label), "Batch")
