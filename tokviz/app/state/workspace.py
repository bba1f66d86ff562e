"""What the server holds for one browser tab."""

import secrets
import time
from collections.abc import Callable
from copy import copy, deepcopy
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict, get_args

from tokviz.app.state.cache import Cache
from tokviz.app.state.choices import Choice, Choices, Picker
from tokviz.app.state.files import ChosenFile, FileSet, Purpose
from tokviz.app.state.tokenizers import Tokenizers
from tokviz.app.state.training import Training
from tokviz.app.state.workload import Share

if TYPE_CHECKING:
    from tokviz.columns import Ints
    from tokviz.core.scores import Scores
    from tokviz.core.tokenizer import Tokenizer
    from tokviz.view.payloads.blocks import Blocks

DraftName = Literal["Text", "IDs", "Request", "Second request"]
SubjectKind = Literal["tokens", "lanes", "request", "models", "prefix"]


class Draft(NamedTuple):
    """The server's copy of a text that the tab edits."""

    text: str
    # An edit names the version that it applies to.
    version: str


class Offer(NamedTuple):
    """A text from another page. The tab opens it, and sets the visitor's own aside."""

    draft: DraftName
    title: str
    text: str


class OnScreen(TypedDict):
    """What only the tab knows of its live view."""

    view: Literal["Bars", "Flow", "Table"]
    # Min-max, or log rank.
    scale: Literal[0, 1]
    # The position of the token that the panel explains.
    selected: int | None


class Export(NamedTuple):
    """A file that is made when the tab fetches it."""

    name: str
    make: Callable[[OnScreen], str | bytes]


class Refusal(NamedTuple):
    """A tokenizer's upload that didn't load. Its files wait if a split pattern would help."""

    problem: str
    files: dict[str, bytes]
    pattern: Choice[str | None]


class Subject(NamedTuple):
    """All that the live view's result depends on, but for the drafts' texts."""

    kind: SubjectKind
    # Empty for a request that goes to the model that it names.
    tokenizers: "tuple[Tokenizer, ...]"
    # Empty for a file.
    drafts: tuple[DraftName, ...]
    file: ChosenFile | None = None
    add_special: bool = False
    parse_special: bool = False
    training: bool = False
    # A text's budget, or a training example's length limit.
    limit: int | None = None
    id_field: str | None = None
    # The visitor's own, by model.
    prices: tuple[tuple[str, float], ...] = ()
    measured: "Scores | None" = None
    # Why there is no result, whatever the text.
    problem: str = ""

    @property
    def switches(self) -> dict[str, bool]:
        return {"add_special": self.add_special, "parse_special": self.parse_special}


class Shown(NamedTuple):
    revision: int
    subject: Subject
    blocks: "Blocks"
    # The IDs whose entries the view already has, for each lane.
    sent: list[set[int]]
    seconds: float


class Workspace:
    def __init__(self, choices: Choices) -> None:
        # The tab's requests carry this, and nobody else can guess it.
        self.key = secrets.token_urlsafe()
        self.sessions: set[str] = set()
        self.last_seen = time.monotonic()
        self.share = Share()

        self.choices = choices
        self.drafts: dict[DraftName, Draft] = {}
        # Texts that the tab has set aside, and has no room to store.
        self.aside: dict[DraftName, list[str]] = {}
        self.offers: tuple[Offer, ...] = ()

        self.cache = Cache()
        self.files = {purpose: FileSet(self.cache) for purpose in get_args(Purpose)}
        self.tokenizers = Tokenizers(self.cache)
        self.refusals: dict[Picker, Refusal] = {}
        self.training: Training | None = None
        # By the hash of the tokenizer's file.
        self.glitches: dict[str, Ints] = {}
        # The models that the visitor has agreed to load.
        self.models: set[str] = set()
        # What the page has yet to tell the visitor is gone.
        self.losses: list[str] = []
        self.exports: dict[str, Export] = {}

        self.subject: Subject | None = None
        self.shown: Shown | None = None

    @property
    def file_names(self) -> list[str]:
        return [name for files in self.files.values() for name in list(files.files)]

    def duplicate(self) -> "Workspace":
        """The same work under another key, for a copy of the tab."""
        twin = Workspace(deepcopy(self.choices))
        twin.files = deepcopy(self.files, {id(self.cache): twin.cache})  # The bytes are shared.
        twin.tokenizers.own = {name: copy(own) for name, own in self.tokenizers.own.items()}
        twin.tokenizers.lost = list(self.tokenizers.lost)
        twin.drafts, twin.aside = dict(self.drafts), dict(self.aside)
        twin.glitches, twin.models = dict(self.glitches), set(self.models)
        twin.losses, twin.share = list(self.losses), self.share
        return twin


# By key. A session holds only the key, so that removing a workspace from here frees it.
WORKSPACES: dict[str, Workspace] = {}
