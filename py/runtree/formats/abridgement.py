"""What a format with pools tells the store, so that a few more records can be added without reading all the others."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from runtree.model import Recording


class Abridgement(NamedTuple):
    """Which of a pool's records `Format.merge` can do without, when it is to place later ones.

    The rest, with the later ones, gives the same new runs as all would, and the same ending to each run that lost
    records, provided that:

    - each later record is tied to none of the `names`, and to no time before the `horizon`;
    - the `settled` beginnings come out as they did before, and their runs keep their traits.
    """

    hidden: set[bytes]
    # By identity, for each run that hidden records depend on: how many of its first events, and of its first records.
    settled: dict[str, tuple[int, int]]
    names: set[str]
    horizon: float


class Ties(NamedTuple):
    """The names and the time by which a record may affect how others are read."""

    names: Sequence[str]
    time: float


class Abridger(NamedTuple):
    # Given a pool's runs, and about how many of the latest records to leave open to change. None if it is no use.
    abridge: Callable[[Sequence[Recording], int], Abridgement | None]
    ties: Callable[[bytes], Ties]
    # The facts about a run as a whole that decide how each of its records is read.
    traits: Callable[[Recording], object]
