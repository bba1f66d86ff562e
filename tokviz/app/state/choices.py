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
    # The values of the pages' own widgets, by key.
    widgets: dict[str, Any] = field(default_factory=dict)

    @property
    def switches(self) -> dict[str, bool]:
        return {"add_special": self.add_special, "parse_special": self.parse_special}

    def to_dict(self) -> dict[str, Any]:
        return {choice.name: getattr(self, choice.name) for choice in fields(Choices)}

    def restore(self, saved: dict[str, Any]) -> None:
        for name in saved.keys() & self.to_dict().keys():
            setattr(self, name, saved[name])
