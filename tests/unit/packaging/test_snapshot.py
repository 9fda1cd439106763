"""Dividing the memory snapshot."""

import struct

from runtree.packaging.snapshot import in_parts


def test_the_parts_make_the_memory_again_without_what_is_unused_or_unchanged():
    constants, heap = b"c" * 10_000, b"heap\0\0heap"
    fresh = constants + b"before" * 100
    memory = constants + b"after" + bytes(2 << 20) + heap
    header = struct.pack("<2I", 0, 12) + b"json"

    parts = in_parts(header + memory + bytes(5000), fresh)

    header_size, data_start, heap_start, heap_end = struct.unpack_from("<4I", parts["statics.bin"])
    kept_header, data = parts["statics.bin"][16:][:header_size], parts["statics.bin"][16 + header_size :]
    assert (kept_header, parts["snapshot.bin"], data_start, heap_end) == (header, heap, 8192, len(memory))
    assert (fresh[:data_start] + data).ljust(heap_start, b"\0") + heap == memory
