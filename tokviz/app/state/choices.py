"""A visitor's choices. Their browser tab keeps a copy, which outlives the server."""

from dataclasses import dataclass, field, fields
from typing import Any

from tokviz.sources.catalog import DEFAULT


@dataclass(eq=False)
class Choices:
    mode: str = "Text"
    file_encoding: str | None = None
    # None until the visitor chooses. Each page then opens on a tokenizer that suits it.
    chosen: str | None = None
    compared: list[str] = field(default_factory=lambda: [DEFAULT, "o200k_base", "gpt2", "t5"])
    rival: str | None = None
    # For requests: one model, and several side by side.
    addressee: str | None = None
    addressees: list[str] = field(default_factory=lambda: ["gpt-4o", DEFAULT, "llama-3", "tekken"])
    training: bool = False
    add_special: bool = False
    parse_special: bool = False
    budget: int | None = None
    use_measured: bool = False
    # Which of several lists in the pasted text holds the IDs.
    id_field: str | None = None
    # Names from a link that would need a download from outside the catalog.
    awaiting_consent: list[str] = field(default_factory=list)
    # The names of the visitor's own tokenizers that the server no longer has.
    lost_tokenizers: list[str] = field(default_factory=list)
    # The choices that a text from another page replaced: by draft, each one's old and new value.
    replaced: dict[str, dict[str, list[Any]]] = field(default_factory=dict)
    # The values of the pages' own widgets, by key.
    widgets: dict[str, Any] = field(default_factory=dict)

    @property
    def switches(self) -> dict[str, bool]:
        return {"add_special": self.add_special, "parse_special": self.parse_special}

    def borrow(self, draft: str, choices: dict[str, Any]) -> None:
        """Make the choices that a text from another page needs, until `take_back`."""
        replaced = self.replaced.setdefault(draft, {})
        for name, value in choices.items():
            old, borrowed = replaced.get(name, (None, object()))
            now = getattr(self, name)
            replaced[name] = [old if now == borrowed else now, value]
            setattr(self, name, value)

    def take_back(self, draft: str) -> None:
        for name, (old, borrowed) in self.replaced.pop(draft, {}).items():
            if getattr(self, name) == borrowed:
                setattr(self, name, old)

    def to_dict(self) -> dict[str, Any]:
        return {choice.name: getattr(self, choice.name) for choice in fields(Choices)}

    def restore(self, saved: dict[str, Any]) -> None:
        for name in saved.keys() & self.to_dict().keys():
            setattr(self, name, saved[name])
