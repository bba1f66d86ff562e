"""How a long job reports on itself."""

from collections.abc import Callable

# Called with the bytes done so far, and the total if it is known.
Progress = Callable[[int, int | None], None]
