"""Every size limit, in one place. docs/limits.md and docs/hosting.md state them for users."""

from tokviz.errors import TokvizError

MEGABYTE = 1_000_000

APP_TEXT_BYTES = 25 * MEGABYTE
TOKENIZER_FILE_BYTES = 200 * MEGABYTE
UPLOADED_TOKENIZER_BYTES = 200 * MEGABYTE
UPLOAD_BYTES = 200 * MEGABYTE
UPLOAD_BATCH_BYTES = 1_000 * MEGABYTE
LINTED_BYTES = 200 * MEGABYTE
UNCUT_TEXT_BYTES = 25 * MEGABYTE
HIGHEST_ID = 5_000_000
LINK_CHARACTERS = 500_000
COMPARED_TOKENIZERS = 8
EXPLAINED_CHARACTERS = 20_000
EXPLAINED_WORD_CHARACTERS = 1_000
FIGURE_TOKENS = 2_000
FIGURE_CHARACTERS = 50_000
FIGURE_PIXELS = 10_000
BATCH_TEXTS = 4_096
BATCH_TOKENS = 4_000_000
CHAT_MESSAGES = 5_000
# A few lines of $ref can stand for billions of types.
SCHEMA_TYPES = 100_000
TEMPLATE_SECONDS = 10
TEMPLATE_OUTPUT_BYTES = 50 * MEGABYTE
TEMPLATE_MEMORY_BYTES = 2_000 * MEGABYTE
TRAINING_BYTES = 200 * MEGABYTE
TRAINED_ENTRIES = 1_000_000
JSON_ARRAY_BYTES = 100 * MEGABYTE
ROW_CHARACTERS = 50_000_000
UNPACKED_UPLOAD_BYTES = 1_000 * MEGABYTE
DISTINCT_WORD_BYTES = 50 * MEGABYTE
EMBEDDING_BYTES = 6_000 * MEGABYTE
MODEL_TOKENS = 1_024
EMBEDDED_TEXTS = 64
KEPT_PER_VISITOR = 12
KEPT_MINUTES = 30
LISTED_EXTREMES = 1_000
LISTED_LONGER_ENTRIES = 1_000
EMBEDDED_BLOCKS = 200
DOWNLOAD_SILENCE_SECONDS = 15
DOWNLOAD_SECONDS = 600

# Whether this process is an app that anyone may visit.
serves_strangers = False
# What takes the place of some limits above in such an app.
FOR_STRANGERS = {
    "APP_TEXT_BYTES": MEGABYTE // 5,
    "UPLOADED_TOKENIZER_BYTES": 5 * MEGABYTE,
    "UPLOAD_BYTES": 2 * MEGABYTE,
    "UPLOAD_BATCH_BYTES": 10 * MEGABYTE,
    "UNPACKED_UPLOAD_BYTES": 5 * MEGABYTE,
    "HIGHEST_ID": 1_000_000,
    "BATCH_TOKENS": 100_000,
    "TEMPLATE_SECONDS": 2,
    "TEMPLATE_OUTPUT_BYTES": 2 * MEGABYTE,
    "TEMPLATE_MEMORY_BYTES": 300 * MEGABYTE,
    "KEPT_PER_VISITOR": 3,
    "KEPT_MINUTES": 5,
}
# These hold only there.
STRANGERS = 300
STRANGERS_MEMORY_BYTES = 2_000 * MEGABYTE
STRANGERS_TEMPLATES = 2
STRANGER_FILES = 200
STRANGER_JOB_SECONDS = 20
STRANGER_QUEUE_SECONDS = 3


def lower_for_strangers() -> None:
    globals().update(FOR_STRANGERS, serves_strangers=True)


def check_size(what: str, size: int, limit: int, way_out: str = "") -> None:
    """Refuse `size` bytes if that is over `limit`."""
    if size > limit:
        raise TokvizError(
            f"{what} is over the limit of {limit / MEGABYTE:,g} MB. {way_out}".strip()
        )


def check_id(highest: int) -> None:
    """For an engine that is reading a file. Its caller says which file is at fault."""
    if highest > HIGHEST_ID:
        raise ValueError(f"it has an ID above the limit of {HIGHEST_ID:,}")
