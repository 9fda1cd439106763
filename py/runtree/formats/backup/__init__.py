"""A whole store in one file. See docs/reference/importing.md.

It carries runs of the other formats, so no run is ever of this one. Restoring is importing.
"""

from collections.abc import Mapping
from functools import partial

from runtree.formats.backup.archive import SUFFIX, Archive, read, recognises
from runtree.formats.format import Format

__all__ = ["SUFFIX", "Archive", "carrying"]


def carrying(formats: Mapping[str, Format]) -> Format:
    return Format("backup", "Runtree backup", recognises, partial(read, formats), content=lambda *_: [])
