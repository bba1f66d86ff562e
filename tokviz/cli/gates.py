"""The exit status of a command that guards a repository: `lint`, or `count` with a budget."""

import sys
from collections.abc import Container

from tokviz.cli import output
from tokviz.cli.inputs import Inputs
from tokviz.wording import listed


def unread(inputs: Inputs, read: Container[str]) -> list[str]:
    """The text files in folders that were skipped, given the names of those that weren't."""
    from tokviz.readers.storage import stored_at
    from tokviz.readers.unread import unread_texts

    files = (file for file in stored_at(inputs.paths, inputs.exclude) if file.name not in read)
    return unread_texts(files, inputs.encoding)


def status(has_failed: bool, unread: list[str]) -> int:
    if unread:
        sys.stdout.flush()
        output.remark(
            f"Not checked: {listed(unread, 5)}. Save such text as UTF-8, name its --encoding, or "
            "--exclude it."
        )
    return 1 if has_failed else 2 if unread else 0
