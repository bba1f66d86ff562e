"""The manual states every limit, with its value."""

import re

from tests.support import ROOT
from tokviz import limits

# The start of each limit's row in the manual.
LIMIT_ROWS = {
    "APP_TEXT_BYTES": "Text in Inspect",
    "LINTED_BYTES": "One text in `lint`",
    "UNCUT_TEXT_BYTES": "A stretch of text",
    "LINK_CHARACTERS": "A link's text",
    "TOKENIZER_FILE_BYTES": "A tokenizer file",
    "UPLOADED_TOKENIZER_BYTES": "An uploaded tokenizer",
    "TEMPLATE_MEMORY_BYTES": "A chat template's memory",
    "UPLOAD_BYTES": "An uploaded corpus file |",
    "UPLOAD_BATCH_BYTES": "The files of one upload",
    "HIGHEST_ID": "A token's ID",
    "UNPACKED_UPLOAD_BYTES": "An uploaded corpus file, once",
    "JSON_ARRAY_BYTES": "A corpus that is one JSON",
    "ROW_CHARACTERS": "One line of a table",
    "COMPARED_TOKENIZERS": "Tokenizers in a comparison",
    "EXPLAINED_CHARACTERS": "Text to explain",
    "EXPLAINED_WORD_CHARACTERS": "One word to explain",
    "FIGURE_TOKENS": "Tokens in a figure",
    "FIGURE_CHARACTERS": "Text in a figure",
    "FIGURE_PIXELS": "A figure's width",
    "BATCH_TEXTS": "Texts in a batch",
    "BATCH_TOKENS": "Tokens in a batch",
    "CHAT_MESSAGES": "Messages in a request",
    "SCHEMA_TYPES": "Types in a schema",
    "TEMPLATE_SECONDS": "A chat template's time",
    "TEMPLATE_OUTPUT_BYTES": "A chat template's output",
    "TRAINING_BYTES": "Text to train on",
    "TRAINED_ENTRIES": "Entries to train",
    "EMBEDDING_BYTES": "An embedding table",
    "MODEL_TOKENS": "Tokens given to a model",
    "EMBEDDED_TEXTS": "Texts to embed",
    "LISTED_EXTREMES": "Entries in each list",
    "DOWNLOAD_SILENCE_SECONDS": "Silence during",
    "DOWNLOAD_SECONDS": "A download, for each",
    "KEPT_PER_VISITOR": "Tokenizers of their own",
    "LISTED_LONGER_ENTRIES": "Longer entries",
    "KEPT_MINUTES": "Time that the server keeps",
    "DISTINCT_WORD_BYTES": "Distinct words",
    "EMBEDDED_BLOCKS": "Blocks of about 100 tokens",
}
STRANGERS_ROWS = {
    "APP_TEXT_BYTES": "A text",
    "UPLOADED_TOKENIZER_BYTES": "An uploaded tokenizer",
    "UPLOAD_BYTES": "Any other uploaded file",
    "UNPACKED_UPLOAD_BYTES": "That file, once unpacked",
    "UPLOAD_BATCH_BYTES": "All their files",
    "KEPT_PER_VISITOR": "Tokenizers of their own",
    "HIGHEST_ID": "A token's ID",
    "BATCH_TOKENS": "Tokens in a batch",
    "TEMPLATE_SECONDS": "A chat template's time",
    "TEMPLATE_OUTPUT_BYTES": "A chat template's output",
    "TEMPLATE_MEMORY_BYTES": "A chat template's memory",
    "KEPT_MINUTES": "Time that the server keeps",
    "STRANGER_FILES": "Files",
    "STRANGER_JOB_SECONDS": "A job",
    "STRANGER_QUEUE_SECONDS": "A wait",
    "STRANGERS": "Visitors",
    "STRANGERS_MEMORY_BYTES": "Memory",
    "STRANGERS_TEMPLATES": "Chat templates that run",
}
VALUES = {name: value for name, value in vars(limits).items() if name.isupper()}
ONLY_FOR_STRANGERS = {name: VALUES[name] for name in VALUES if name.startswith("STRANGER")}


def stated(page, rows):
    found, text = {}, (ROOT / "docs" / page).read_text("utf-8")
    for what, number, unit in re.findall(r"(?m)^\| ([^|]+ \|) ([\d,.]*\d)( MB)?[^|]*\|$", text):
        (name,) = (name for name, start in rows.items() if what.startswith(start))
        assert name not in found
        found[name] = float(number.replace(",", "")) * (limits.MEGABYTE if unit else 1)
    return found


def test_the_usual_limits():
    usual = VALUES.keys() - {"MEGABYTE", "FOR_STRANGERS", *ONLY_FOR_STRANGERS}
    assert stated("limits.md", LIMIT_ROWS) == {name: VALUES[name] for name in usual}


def test_the_limits_for_strangers():
    assert limits.FOR_STRANGERS.keys() <= VALUES.keys()
    assert stated("hosting.md", STRANGERS_ROWS) == limits.FOR_STRANGERS | ONLY_FOR_STRANGERS
