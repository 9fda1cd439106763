"""The keys by which a trajectory and the files that it refers to find each other.

Only the parent names the child, and every trial's folder uses the same file names. So a file wants keys from the most
particular to the least, and a reference offers each that it can spell.
"""

import posixpath
import re

from runtree.formats.atif.content import Data
from runtree.formats.values import as_id, as_text

_PACKING = re.compile(r"\.(gz|zstd?)$")


def wanted_keys(path: str, session: str | None, trajectory_id: str | None) -> list[str]:
    path = _PACKING.sub("", posixpath.normpath(path))
    return _keys(path, session, trajectory_id) + ([_key("session", session)] if session else [])


def offered_keys(reference: Data, own_path: str, own_session: str | None) -> list[str]:
    target = as_text(reference.get("trajectory_path")).replace("\\", "/")
    if target.startswith("/") or ":" in target:  # of another machine, or a URL: look for it beside the parent
        target = posixpath.basename(target)
    path = target and _PACKING.sub("", posixpath.normpath(posixpath.join(posixpath.dirname(own_path), target)))
    session, trajectory_id = as_id(reference.get("session_id")) or own_session, as_id(reference.get("trajectory_id"))
    # Up to v1.6 a child was known by a session id of its own.
    by_session = [_key("session", session)] if session != own_session and trajectory_id is None else []
    return _keys(path, session, trajectory_id) + by_session


def embedded_key(parent_identity: str, trajectory_id: str | None) -> str:
    return _key("embedded", parent_identity, trajectory_id)


def is_embedded_key(key: str) -> bool:
    return key.startswith("atif:embedded:")


def _keys(path: str, session: str | None, trajectory_id: str | None) -> list[str]:
    keys = [_key("id", session, trajectory_id)] if trajectory_id else []
    if path and session:
        keys += [_key("path", path, session), _key("name", posixpath.basename(path), session)]
    return [*keys, _key("path", path)] if path else keys


def _key(kind: str, *parts: str | None) -> str:
    return f"atif:{kind}:{parts!a}"
