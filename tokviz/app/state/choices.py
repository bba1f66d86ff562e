"""Every choice that a visitor makes, each with one owner. Their tab keeps a copy."""

import secrets
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

Value = TypeVar("Value")

Mode = Literal["Text", "IDs", "File"]
SideChoice = Literal["The model's", "Right", "Left"]
# Filters take a length up to this, which stands for any longer one too.
LONGEST_ENTRY = 40


def new_widget_key() -> str:
    return secrets.token_hex(6)


@dataclass(eq=False)
class Choice(Generic[Value]):
    """A value that a widget shows and changes. A number is held as it was typed."""

    value: Value
    # Changing it replaces the widget, and with it any copy of the value in the browser.
    widget_key: str = field(default_factory=new_widget_key)

    def set(self, value: Value) -> None:
        """For any change that doesn't come from the widget."""
        if value != self.value:
            self.value, self.widget_key = value, new_widget_key()


def _starting(value: Any) -> Any:
    return field(default_factory=lambda: Choice(copy(value)))


@dataclass
class Filters:
    lengths: Choice[tuple[int, int]] = _starting((1, LONGEST_ENTRY))
    kinds: Choice[list[str]] = _starting([])
    scripts: Choice[list[str]] = _starting([])
    flags: Choice[list[str]] = _starting([])
    ignore_case: Choice[bool] = _starting(False)


@dataclass
class VocabularyChoices:
    view: Choice[str] = _starting("Entries")
    query: Choice[str] = _starting("")
    search_by: Choice[str] = _starting("Text")
    filters: Filters = field(default_factory=Filters)
    reserved: Choice[bool] = _starting(False)
    list_length: Choice[str] = _starting("10")
    overlap_group: Choice[str] = _starting("Shared")
    # A column, and whether it descends.
    order: tuple[str, bool] = ("score", True)
    # A page of the table, and a digest of the result that it is a page of.
    page: Choice[int] = _starting(1)
    paged: str = ""
    # A tokenizer's name, and one of its IDs.
    opened: tuple[str, int] | None = None

    def clear_filters(self) -> None:
        self.filters = Filters()


@dataclass
class FigureChoices:
    drawn: Choice[str] = _starting("Tokens")
    details: Choice[str] = _starting("")
    dark: Choice[bool] = _starting(False)


@dataclass
class BatchChoices:
    texts: Choice[str] = _starting(
        "I love AI\nHello\nPadding makes every row as long as the longest."
    )
    pairs: Choice[str] = _starting("So do I.\nHello to you too!\nTruncation makes them shorter.")
    is_paired: Choice[bool] = _starting(False)
    pad_to: Choice[str] = _starting("")
    truncate_to: Choice[str] = _starting("")
    padding_side: Choice[SideChoice] = _starting("The model's")
    truncation_side: Choice[SideChoice] = _starting("The model's")
    add_special: Choice[bool] = _starting(True)
    parse_special: Choice[bool] = _starting(False)
    # By the hash of the tokenizer's file.
    pad_tokens: dict[str, Choice[str | None]] = field(default_factory=dict)


@dataclass
class CorpusChoices:
    view: Choice[str] = _starting("Documents")
    context: Choice[str] = _starting("")
    # By the tokenizer's name.
    prices: dict[str, Choice[str]] = field(default_factory=dict)
    chat_format: Choice[str] = _starting("")
    row_list: Choice[str] = _starting("Longest")
    row: Choice[str] = _starting("")
    scored: Choice[str] = _starting("")
    measures_savings: Choice[bool] = _starting(False)
    language: Choice[str] = _starting("")
    language_order: Choice[str] = _starting("")


@dataclass
class TrainChoices:
    start: Choice[str] = _starting("Nothing")
    change: Choice[str] = _starting("Extend")
    add: Choice[str] = _starting("100")
    keep: Choice[str] = _starting("8000")
    algorithm: Choice[str] = _starting("bpe")
    # These two are by algorithm.
    sizes: dict[str, Choice[str]] = field(default_factory=dict)
    special_tokens: dict[str, Choice[str]] = field(default_factory=dict)
    normalization: Choice[str] = _starting("none")
    pattern: Choice[str] = _starting("")
    # None for the example.
    text: Choice[str | None] = _starting(None)
    lesson_words: Choice[str] = _starting("low lower lowest")
    lesson_merges: Choice[int] = _starting(2)


@dataclass
class EmbeddingsChoices:
    view: Choice[str] = _starting("Glitch tokens")
    candidate: Choice[int] = _starting(0)
    neighbours_of: Choice[str] = _starting(" dog")
    mapped: Choice[str] = _starting(" dog Paris seven red Monday")
    prompt: Choice[str] = _starting("The quick brown fox jumps over the lazy dog.")
    word: Choice[str] = _starting("bank")
    sentences: Choice[str] = _starting(
        "They fished from the river bank.\nShe works at a savings bank.\nThe bank raised its rates."
    )
    texts: Choice[str] = _starting(
        "A dog barks at the postman.\nThe puppy is yapping again.\nInterest rates rose in "
        "May.\nLoans became dearer."
    )


# The choices that name tokenizers.
Picker = Literal["chosen", "rival", "source", "compared", "request_model", "request_models"]
# What can make choices in a visitor's stead: a link, or a text from another page in that draft.
Lender = Literal["link", "Text", "Request", "Second request"]


@dataclass(eq=False)
class Choices:
    mode: Choice[Mode] = _starting("Text")
    # These six are None until the visitor chooses. Each page then opens on what suits it.
    chosen: Choice[str | None] = _starting(None)
    rival: Choice[str | None] = _starting(None)
    source: Choice[str | None] = _starting(None)
    compared: Choice[list[str] | None] = _starting(None)
    request_model: Choice[str | None] = _starting(None)
    request_models: Choice[list[str] | None] = _starting(None)

    add_special: Choice[bool] = _starting(False)
    parse_special: Choice[bool] = _starting(False)
    budget: Choice[str] = _starting("")
    # Which of several lists in the pasted text holds the IDs.
    id_field: Choice[str | None] = _starting(None)

    input_view: Choice[str] = _starting("Request")
    training: Choice[bool] = _starting(False)
    length_limit: Choice[str] = _starting("")
    # By the model's name.
    model_prices: dict[str, Choice[str]] = field(default_factory=dict)
    miss: Choice[str] = _starting("")
    check_view: Choice[str] = _starting("Check one")
    ignore_ids: Choice[bool] = _starting(False)

    vocabulary: VocabularyChoices = field(default_factory=VocabularyChoices)
    figure: FigureChoices = field(default_factory=FigureChoices)
    batch: BatchChoices = field(default_factory=BatchChoices)
    corpus: CorpusChoices = field(default_factory=CorpusChoices)
    train: TrainChoices = field(default_factory=TrainChoices)
    embeddings: EmbeddingsChoices = field(default_factory=EmbeddingsChoices)

    # Names from a link that would need a download from outside the catalog.
    awaiting_consent: list[str] = field(default_factory=list)
    # For each choice that was made in the visitor's stead, their own value and the new one.
    replaced: dict[Lender, dict[str, tuple[Any, Any]]] = field(default_factory=dict)

    def _named(self) -> dict[str, Choice[Any]]:
        return {name: own for name, own in vars(self).items() if isinstance(own, Choice)}

    def borrow(self, lender: Lender, values: dict[Choice[Any], Any]) -> None:
        """Make the choices that a link or a text from another page needs, until `take_back`."""
        replaced = self.replaced[lender] = self.borrowed(lender)
        for name, choice in self._named().items():
            if choice in values:
                own = replaced[name][0] if name in replaced else choice.value
                replaced[name] = own, values[choice]
                choice.set(values[choice])

    def borrowed(self, lender: Lender) -> dict[str, tuple[Any, Any]]:
        """What `take_back` would change. A choice that the visitor has made since is theirs."""
        named = self._named()
        return {
            name: (own, lent)
            for name, (own, lent) in self.replaced.get(lender, {}).items()
            if name in named and named[name].value == lent != own
        }

    def take_back(self, lender: Lender) -> None:
        for name, (own, _) in self.borrowed(lender).items():
            self._named()[name].set(own)
        self.keep_borrowed(lender)

    def keep_borrowed(self, lender: Lender) -> None:
        self.replaced.pop(lender, None)

    def unchoose(self, name: str) -> None:
        """Take a tokenizer that is gone out of every picker."""
        for one in (self.chosen, self.rival, self.source, self.request_model):
            if one.value == name:
                one.set(None)
        for several in (self.compared, self.request_models):
            if several.value and name in several.value:
                several.set([other for other in several.value if other != name] or None)
