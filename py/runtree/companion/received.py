"""Where received traces are kept, and how `runtree record` finds the folder of a companion that is running."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_state_path

from runtree.companion import private
from runtree.companion.listening import LOOPBACK

_SUFFIX = ".port"


def received_folder(data: Path) -> Path:
    return data / "received"


@contextmanager
def announced(folder: Path, port: int) -> Iterator[None]:
    note = _notes() / f"{port}{_SUFFIX}"
    private.write(note, os.fsencode(folder))
    try:
        yield
    finally:
        note.unlink(missing_ok=True)


def announced_folder() -> Path | None:
    """The folder of received traces of the running companion that started last.

    One that was killed has left its note, but no longer listens.
    """
    for note in sorted(_notes().glob(f"*{_SUFFIX}"), key=lambda note: note.stat().st_mtime, reverse=True):
        with socket.socket() as probe:
            if probe.connect_ex((LOOPBACK, int(note.stem))) == 0:
                return Path(os.fsdecode(note.read_bytes()))
    return None


def _notes() -> Path:
    return user_state_path("runtree", appauthor=False) / "running"
