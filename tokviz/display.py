"""How a result reaches a notebook without knowing the view that draws it."""

from collections.abc import Callable
from typing import ClassVar


class Displayable:
    """Jupyter looks for `_repr_html_` on the result. The package supplies what draws it."""

    draw: ClassVar[Callable[["Displayable"], str]]

    def _repr_html_(self) -> str:
        return Displayable.draw(self)
