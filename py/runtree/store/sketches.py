"""Sketches, by which search skips chunks of text. This is part of the stored format.

A sketch has a bit set for each four consecutive bytes of its chunk, under the same key. A chunk without one is read.
Python is too slow to make them, so static/database.js does as it writes, with the hash that is here.
"""

from runtree.store.database import Put, Table

# A smaller chunk is as quickly read as its sketch.
SMALLEST_CHUNK = 4096
BYTES_FOR_ONE = 16
GRAM = 4


def size_for(put: Put) -> int:
    """The size in bytes of the sketch that goes with this row: a power of two, or 0 for none."""
    if put.table is not Table.TEXTS or len(put.value) < SMALLEST_CHUNK:
        return 0
    return 1 << (len(put.value) // BYTES_FOR_ONE - 1).bit_length()


def hashes_of(text: bytes) -> list[int]:
    grams = {int.from_bytes(text[at : at + GRAM]) for at in range(len(text) - GRAM + 1)}
    return [gram * 0x9E3779B1 % 2**32 for gram in grams]


def may_have(sketch: bytes, hashes: list[int]) -> bool:
    """Whether a chunk may have the text with these hashes. False only where it surely does not."""
    bits = 8 * len(sketch)
    for each in hashes if bits else ():
        bit = each * bits >> 32
        if not sketch[bit >> 3] >> (bit & 7) & 1:
            return False
    return True
