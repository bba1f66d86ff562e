"""Everything that goes to the browser. The scripts are checked against types made from these."""

from typing import Literal, NotRequired, TypedDict

# Ordinary text and marks that stand for something invisible, in turn. It starts with text.
Label = list[str]


class Entry(TypedDict):
    """What is drawn for an ID, wherever it appears."""

    label: Label
    piece: str
    bytes: str
    kind: str
    score: str
    # On the min-max scale, and by log rank.
    bars: NotRequired[list[float]]
    rank: NotRequired[int]
    grey: NotRequired[bool]
    unseen: NotRequired[bool]
    why: NotRequired[str]


EntriesById = dict[int, Entry]


class TokenNote(TypedDict, total=False):
    """What one token needs beyond its entry."""

    dropped: Label
    droppedAfter: Label
    changed: Label
    shared: Label
    joined: bool
    tags: list[str]
    probability: float
    # In a request: an index into its parts, and whether the token is learned or shared.
    part: int
    shaded: bool
    # It lies past a training example's length limit.
    cut: bool


class TokenColumns(TypedDict):
    first: int
    ids: list[int]
    starts: list[int]
    ends: list[int]
    notes: dict[int, TokenNote]
    lineStarts: NotRequired[list[int]]
    # In a sorted table, each row's place in the text.
    positions: NotRequired[list[int]]


class Column(TypedDict):
    # Each lane's first token and stop, in its run.
    cuts: list[list[int]]
    # Which difference this is, from 0.
    difference: NotRequired[int]
    # A very long stretch takes several columns, each with one lane.
    slice: NotRequired[Literal["first", "middle", "last"]]
    # The text that a lane with no token here dropped.
    dropped: NotRequired[Label]


class Block(TypedDict):
    """What is drawn at a time: a run for each lane."""

    runs: list[TokenColumns]
    columns: NotRequired[list[Column]]


class Found(TypedDict):
    blocks: dict[int, Block]
    entries: list[EntriesById]


class Order(TypedDict):
    sort: str
    descending: bool


class TokenPosition(TypedDict):
    block: int
    position: int


class Lowest(TokenPosition):
    id: int


class ScoreWords(TypedDict):
    sort: str
    meaning: str
    caveat: str


class CommonHead(TypedDict):
    notices: list[str]
    blockCount: int


class TokensHead(CommonHead):
    kind: Literal["tokens"]
    totals: dict[str, float]
    scores: ScoreWords
    lowest: list[Lowest]
    tableRows: int
    drawnTokens: int
    hasProbabilities: bool
    decoded: NotRequired[str]


class DrawnFinding(TypedDict):
    kind: str
    isHidden: bool
    isSpecial: bool
    isFixable: bool
    place: str
    problem: str
    advice: str
    # The characters to mark.
    starts: list[int]
    ends: list[int]


class Findings(TypedDict):
    line: str
    findings: list[DrawnFinding]


class Lane(TypedDict):
    label: str
    sort: str
    tokens: int
    ratio: float | None
    lossy: bool
    charactersPerToken: float
    byteFallbacks: int
    unknowns: int
    roundTrips: bool


class LanesHead(CommonHead):
    kind: Literal["lanes"]
    lanes: list[Lane]
    # How many differences start before each block, and in all.
    differences: list[int]
    hasSameIds: bool


class PartSummary(TypedDict):
    label: str
    kind: str
    tokens: int
    preview: str
    learned: NotRequired[int]
    place: NotRequired[TokenPosition]


class Figure(TypedDict):
    # Such as "at least".
    qualifier: NotRequired[str]
    value: int
    name: str


class RequestHead(CommonHead):
    kind: Literal["request"]
    # The total comes first.
    figures: list[Figure]
    parts: list[PartSummary]
    isEstimate: bool
    finding: str
    about: str
    # What shading stands for, if there is any.
    shading: str
    opensAt: NotRequired[TokenPosition]


class ModelColumn(TypedDict):
    label: str
    about: str
    qualifier: str
    total: int
    # Of the input, or empty.
    cost: str
    # One for each part.
    tokens: list[int]


class ModelsHead(CommonHead):
    kind: Literal["models"]
    parts: list[PartSummary]
    models: list[ModelColumn]


Head = TokensHead | LanesHead | RequestHead | ModelsHead


class MergeStep(TypedDict):
    pieces: list[Label]
    note: str
    active: int | None
    lead: str
    source: NotRequired[Label]


class Edge(TypedDict):
    start: int
    end: int
    chosen: bool
    label: Label
    note: str


class PanelSection(TypedDict):
    title: str
    steps: list[MergeStep]
    text: NotRequired[str]
    lattice: NotRequired[list[Edge]]


class Cell(TypedDict):
    label: Label
    values: list[int]
    role: str


class GridRow(TypedDict):
    cells: list[Cell]
    cut: list[Label]


class Grid(TypedDict):
    kind: Literal["grid"]
    names: list[str]
    rows: list[GridRow]
    notice: str


class Lesson(TypedDict):
    kind: Literal["lesson"]
    sections: list[PanelSection]


class Whole(TypedDict):
    """A result with its blocks, for a page that has no server."""

    kind: Literal["whole"]
    head: Head
    found: Found
    # For each column of the table, the distinct IDs in its order.
    orders: dict[str, list[int]]


class EntryList(TypedDict):
    title: str
    ids: list[int]


class EntryPanel(TypedDict):
    id: int
    sections: list[PanelSection]
    longer: EntryList
    # Says so if that list is only the start.
    remark: str


class EntryTable(TypedDict):
    kind: Literal["entries"]
    entries: EntriesById
    lists: list[EntryList]
    # One page of the result.
    rows: EntryList
    lengths: list[int]
    order: Order
    # What tells this result from another, and this page of it from the next.
    page: NotRequired[list[str]]
    # The same entries' IDs in another vocabulary.
    partners: NotRequired[EntryList]
    panel: NotRequired[EntryPanel]


Fixed = Whole | Grid | Lesson | EntryTable
