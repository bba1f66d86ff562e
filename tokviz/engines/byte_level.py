"""Byte-level files write each unprintable byte as the next free character from U+0100 on."""

from collections.abc import Sequence

import numpy as np

from tokviz.columns import ByteColumn, code_points, offsets_of

_UNPRINTABLE = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
TO_PRINTABLE = {byte: 0x100 + index for index, byte in enumerate(_UNPRINTABLE)}
_TO_BYTE = {point: byte for byte, point in TO_PRINTABLE.items()}


def from_byte_level(piece: str) -> bytes:
    try:
        return piece.translate(_TO_BYTE).encode("latin-1")
    except UnicodeEncodeError:
        return piece.encode()


def all_from_byte_level(pieces: Sequence[str]) -> list[bytes]:
    """`from_byte_level` for a whole vocabulary, in half the time."""
    table = np.array([*range(0x100), *_UNPRINTABLE, -1], np.int16)
    values = table.take(code_points("".join(pieces)), mode="clip")
    offsets = offsets_of(np.fromiter(map(len, pieces), np.int64, len(pieces)))
    spellings = ByteColumn(values.astype(np.uint8).tobytes(), offsets).to_list()
    for index in set(offsets.searchsorted(np.flatnonzero(values < 0), side="right") - 1):
        spellings[index] = pieces[index].encode()
    return spellings
