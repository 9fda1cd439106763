"""Files that only the user can read, and that are whole on disk or absent."""

import os
import sys
import tempfile
from pathlib import Path

UNFINISHED = ".part"


def make_folder(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def write(path: Path, data: bytes) -> None:
    """Write a file atomically, and return once it would outlast a power cut."""
    descriptor, unfinished = tempfile.mkstemp(UNFINISHED, dir=make_folder(path.parent))
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        Path(unfinished).replace(path)
    finally:
        Path(unfinished).unlink(missing_ok=True)
    if sys.platform != "win32":  # where a folder cannot be opened
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
