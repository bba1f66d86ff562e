"""Read a rank file: whole, or only the entries that a text could use.

BPE only ever looks up stretches of its text, so leaving out entries that don't occur in it changes
no ID. For one short text, that is several times quicker than loading the whole vocabulary.
"""

from binascii import a2b_base64

import numpy as np

from tokviz.columns import Ints

# An entry is judged by the longest of these starts that it has. Shorter entries are all kept.
_STARTS = (2, 4, 6)
_HASH_BITS = 21
# Makes base64 of whatever follows a short entry on its line.
_AS_BASE64 = bytes.maketrans(b"= \r\n", b"AAAA")


def _eights(data: bytes) -> Ints:
    """The eight bytes from each position on, as a number."""
    return np.ndarray(len(data), "<u8", data + bytes(7), strides=(1,))


def _hashes(eights: Ints, size: int) -> Ints:
    """Of the first `size` bytes of each. The product's overflow drops the others."""
    hashes = eights * np.uint64((0x9E3779B97F4A7C15 << 64 - 8 * size) % 2**64)
    hashes >>= np.uint64(64 - _HASH_BITS)
    return hashes.view(np.int64)


def ranks_for(file: bytes, text: bytes) -> dict[bytes, int]:
    """Every entry that occurs in `text`, and some others. `file` must be a sound rank file."""
    values = np.frombuffer(file, np.uint8)
    spaces = np.flatnonzero(values == ord(" "))
    starts = np.append(0, np.flatnonzero(values == ord("\n")) + 1)[: len(spaces)]
    padding = np.add(values[spaces - 1] == ord("="), values[spaces - 2] == ord("="), dtype=np.int64)
    lengths = (spaces - starts) // 4 * 3 - padding
    # Eight characters of base64 are an entry's first six bytes.
    heads = _eights(a2b_base64(_eights(file)[starts].tobytes().translate(_AS_BASE64)))[::6]

    kept, stretches = lengths < _STARTS[0], _eights(text)
    for size in _STARTS:
        occurs = np.zeros(1 << _HASH_BITS, bool)
        occurs[_hashes(stretches, size)] = True
        kept = np.where(lengths >= size, occurs[_hashes(heads, size)], kept)
    ends = np.append(starts[1:], len(file))
    lines = map(slice, starts[kept].tolist(), ends[kept].tolist())
    return read_ranks(b"".join(map(file.__getitem__, lines)))


def read_ranks(file: bytes) -> dict[bytes, int]:
    fields = file.split()
    ranks = dict(zip(map(a2b_base64, fields[::2]), map(int, fields[1::2]), strict=True))
    if 2 * len(ranks) < len(fields):
        raise ValueError("it lists an entry twice")
    return ranks
