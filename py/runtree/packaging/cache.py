"""A per-user cache for downloads and for slow build steps, safe to share between builds that run at once."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from platformdirs import user_cache_path


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """The cache folder of that name, which `make` fills the first time. A folder appears whole or not at all."""
    folder = Path(os.environ.get("RUNTREE_CACHE") or user_cache_path("runtree")) / name
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        make(draft)
        try:
            draft.rename(folder)
        except OSError:
            # Another build may have finished the same work first.
            if not folder.is_dir():
                raise
    return folder


def fingerprint(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]
