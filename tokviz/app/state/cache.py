"""Slow results. One that comes from a visitor's file or tokenizer is kept for them alone."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from typing import Any, ParamSpec, TypeVar

import tokviz
from tokviz.app.state import workload

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
Results = dict[Hashable, dict[Hashable, Any]]

_LATEST_KEPT = 12
_MISSING: Any = object()
# Of built-in examples under the server's own tokenizers.
SHARED: Results = defaultdict(dict)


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
        # Visitors who want the same result wait for one run to make it, as do a stranger's runs.
        owner = None if _is_public(arguments) else self
        waits = owner is None or workload.is_for_stranger()
        with workload.one_at_a_time((owner, function, arguments)) if waits else nullcontext():
            if (result := self._results(function, arguments).get(arguments, _MISSING)) is _MISSING:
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
