"""The shape that every result has."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import pandas as pd

ResultRows = list[dict[str, Any]]


class Result(ABC):
    # Jupyter looks for `_repr_html_` on the result. The package supplies the view that draws it.
    draw: ClassVar[Callable[["Result"], str]]
    # What was left out, changed or assumed, in whole sentences: a list, as a field or a property.
    notes: Any

    @abstractmethod
    def rows(self) -> ResultRows:
        """The result as a table."""

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows())

    def to_dict(self) -> dict[str, Any]:
        """Only what JSON can hold."""
        return {"rows": self.rows(), "notes": self.notes}

    def _repr_html_(self) -> str:
        return Result.draw(self)


def rows_of(frame: "pd.DataFrame") -> ResultRows:
    """A frame's rows, with None where a value is missing."""
    columns = [[v if v == v else None for v in frame[name].tolist()] for name in frame.columns]
    return [dict(zip(frame.columns, values, strict=True)) for values in zip(*columns, strict=True)]
