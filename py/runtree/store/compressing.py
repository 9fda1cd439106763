"""Compressing the larger values that the browser stores. This is part of the stored format.

Chrome's database copies what it holds several times over, which costs more than making it a third of the size.
"""

from runtree.formats.compression import zstd
from runtree.formats.files import ZSTD_MAGIC
from runtree.store.database import Put, Table

LEAST_BYTES = 2048
# These hold only UTF-8, which cannot begin as a frame does, so a value needs no flag.
_TABLES = (Table.PARTS, Table.TEXTS)
_compressor = zstd.ZstdCompressor(level=1)


def compressed(row: Put) -> Put:
    if row.table not in _TABLES or len(row.value) < LEAST_BYTES:
        return row
    return row._replace(value=_compressor.compress(row.value, zstd.ZstdCompressor.FLUSH_FRAME))


def restored(table: Table, stored: bytes) -> bytes:
    """A value as it was put. A broken frame comes back as it is, so that only its own run is reported as damaged."""
    if table not in _TABLES or not stored.startswith(ZSTD_MAGIC):
        return stored
    try:
        return zstd.decompress(stored)
    except zstd.ZstdError:
        return stored
