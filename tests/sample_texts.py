"""Long texts that every machine has."""

from functools import cache
from pydoc_data.topics import topics


@cache
def prose():
    """About half a million characters of Python's own manual."""
    return "\n".join(topics.values())
