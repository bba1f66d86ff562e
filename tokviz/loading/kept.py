"""The tokenizers that the whole process shares, so never an upload."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, nullcontext
from weakref import WeakValueDictionary

from tokviz.core.tokenizer import Tokenizer

_LATEST_KEPT = 16
# An older one is still found for as long as anything else holds it.
_in_use: WeakValueDictionary[Hashable, Tokenizer] = WeakValueDictionary()
_latest: dict[Hashable, Tokenizer] = {}
# An app for strangers sets these, so that they wait for one load of a key, and loads take turns.
one_at_a_time: Callable[[Hashable], AbstractContextManager[object]] = nullcontext
turn_to_load: Callable[[], AbstractContextManager[object]] = nullcontext


def once(key: Hashable, load: Callable[[], Tokenizer], *, is_quick: bool = False) -> Tokenizer:
    """`key` changes with the files."""
    if (tokenizer := _in_use.get(key)) is None:
        with one_at_a_time(key):
            if (tokenizer := _in_use.get(key)) is None:
                with nullcontext() if is_quick else turn_to_load():
                    tokenizer = _in_use[key] = load()
    _latest.pop(key, None)
    _latest[key] = tokenizer
    for older in list(_latest)[:-_LATEST_KEPT]:
        _latest.pop(older, None)
    return tokenizer


def release_unused() -> None:
    _latest.clear()


def forget_all() -> None:
    _latest.clear()
    _in_use.clear()
