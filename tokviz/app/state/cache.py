"""Slow results. One that comes from a visitor's file or tokenizer is kept for them alone."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, ParamSpec, TypeVar
from weakref import WeakValueDictionary

import tokviz

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
Results = dict[Hashable, dict[Hashable, Any]]

_LATEST_KEPT = 12
_MISSING: Any = object()
# Of built-in examples under the server's own tokenizers.
SHARED: Results = defaultdict(dict)
_making: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()


def _is_public(argument: object) -> bool:
    if isinstance(argument, tuple):
        return all(map(_is_public, argument))
    if isinstance(argument, tokviz.Tokenizer):
        return argument.origin.path is not None  # A visitor's own is only in memory.
    return argument is None or isinstance(argument, bool)


class Cache:
    """The latest results of each function, by its positional arguments.

    Keyword arguments are for what can't change a result, such as `progress`.
    """

    def __init__(self) -> None:
        self._own: Results = defaultdict(dict)

    def _results(self, function: Hashable, arguments: Hashable) -> dict[Hashable, Any]:
        return (SHARED if _is_public(arguments) else self._own)[function]

    def get(
        self,
        function: Callable[Arguments, Value],
        *arguments: Arguments.args,
        **unkeyed: Arguments.kwargs,
    ) -> Value:
        kept = self._results(function, arguments)
        # Visitors who want the same result wait for one of them to make it.
        is_shared, lock = _is_public(arguments), threading.Lock()
        with _making.setdefault((function, arguments), lock) if is_shared else lock:
            if (result := kept.get(arguments, _MISSING)) is _MISSING:
                result = function(*arguments, **unkeyed)
            self.put(function, arguments, result)
        return result

    def drop(self, function: Hashable, *arguments: Hashable) -> None:
        self._results(function, arguments).pop(arguments, None)

    def peek(self, function: Callable[..., Value], *arguments: Hashable) -> Value | None:
        return self._results(function, arguments).get(arguments)

    def put(self, function: Callable[..., Value], arguments: Hashable, result: Value) -> None:
        kept = self._results(function, arguments)
        kept.pop(arguments, None)
        kept[arguments] = result
        for oldest in list(kept)[:-_LATEST_KEPT]:
            kept.pop(oldest, None)

    def forget(self, is_gone: Callable[[object], bool]) -> None:
        """Drop the results of any argument that is gone, also one inside a tuple."""

        def holds(argument: object) -> bool:
            return any(map(holds, argument)) if isinstance(argument, tuple) else is_gone(argument)

        for kept in list(self._own.values()):
            for arguments in filter(holds, list(kept)):
                kept.pop(arguments, None)
