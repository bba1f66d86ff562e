"""A change to one of a model's files. A fix is worded from these, so its words can be tested."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal

from tokviz.readers.requests.conversation import dumped
from tokviz.wording import counted, listed

# The way down to a value in a JSON file, or a GGUF file's key. Empty for the whole file.
Key = tuple[str | int, ...]

_WORDED = 6


@dataclass(frozen=True)
class Edit:
    file: str
    key: Key = ()
    value: Any = None
    action: Literal["set", "remove"] = "set"
    # Its words, where the key and the value would be too long or would say too little. Edits in
    # a row can share them.
    words: str = field(default="", compare=False)

    @property
    def key_name(self) -> str:
        parts = (
            f".{part}" if str(part).replace(".", "_").isidentifier() else f"[{dumped(part)}]"
            for part in self.key
        )
        return "".join(parts).removeprefix(".")

    @property
    def place(self) -> str:
        return f"{self.key_name} in {self.file}" if self.key else self.file

    def __str__(self) -> str:
        if self.words:
            return self.words
        if self.action == "remove":
            return f"remove {self.place}"
        return f"set {self.place} to {dumped(self.value)}"

    def to_dict(self) -> dict[str, Any]:
        return {"action": self.action, "file": self.file, "key": [*self.key], "value": self.value}


def worded(edits: list[Edit]) -> str:
    """One clause for them all. The same change to several files is said once."""
    clauses: list[str] = []
    for _, group in groupby(edits, lambda edit: edit.words or (edit.action, edit.key, edit.value)):
        first, *others = group
        files = listed([edit.file for edit in (first, *others)])
        clauses.append(str(Edit(files, first.key, first.value, first.action, first.words)))
    if len(clauses) > _WORDED:
        more = counted(len(clauses) - _WORDED + 1, "more edit")
        clauses[_WORDED - 1 :] = [f"make the {more} that the result's JSON lists"]
    return ", and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))
