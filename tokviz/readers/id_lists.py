"""Read token IDs as people paste them."""

import re

from tokviz.errors import TokvizError

# What NumPy, PyTorch, TensorFlow and transformers print around a list.
_WRAPPING = re.compile(
    r"""\b(?:shape|size)=\([\d, ]*\) | \b(?:dtype|device)=[\w.:'"]+ | \bnumpy=
    | \b(?:tf\.Tensor:?|(?:\w+\.)?(?:tensor|array|u?int(?:16|32|64))(?=\())
    | ['"]?\b(?:input_ids|ids?|tokens)\b['"]?\s*[:=]?""",
    re.VERBOSE | re.IGNORECASE,
)
# A printed encoding goes on with masks, which are not IDs.
_OTHER_FIELDS = re.compile(
    r"""['"](?!input_ids|ids|tokens)\w+['"]\s*:.*?(?=['"]\w+['"]\s*:|$)""", re.DOTALL
)


def parse_ids(source: str) -> list[int]:
    """`1 2`, `[1, 2]`, `tensor([[1, 2]])` and the like -> [1, 2]"""
    bare = _WRAPPING.sub(" ", _OTHER_FIELDS.sub(" ", source) if "input_ids" in source else source)
    words = re.findall(r"""[^\s,;\[\](){}<>'"]+""", bare)
    for word in words:
        if word in ("...", "…"):
            raise TokvizError("The list has '...' in place of some IDs. Print it with .tolist().")
        if not re.fullmatch(r"-?[0-9]{1,18}", word):
            raise TokvizError(f"{word[:40]!r} is not an ID. IDs are whole numbers, like 464 3290.")
    return list(map(int, words))
