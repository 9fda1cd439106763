"""How runs are keyed and indexed. This is part of the stored format.

A run's key begins with its start time, counted backwards, and a token for the session that its file names. So a table
in key order lists the newest runs first, and a walk over keys alone finds sessions.
"""

import json
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from hashlib import blake2b

from runtree.analysis.filters import Facets
from runtree.analysis.linking import needed_keys
from runtree.model import Run
from runtree.model.annotation import Anchor

TIME_DIGITS = 15
LAST_TIME = int("9" * TIME_DIGITS)
NO_SESSION = "none"


class Index(StrEnum):
    """The indexes of runs.

    An entry is its letter, the value that is looked up, and a tail that orders runs with one value.
    """

    SESSION = "s"
    ID = "i"
    PARENT = "p"
    IDENTITY = "n"
    POOL = "o"
    LINK = "l"
    FACETS = "f"
    TITLE = "t"
    TASK = "k"  # an evaluation's task, and the session that attempts it
    WANTED = "w"  # link keys that a run still needs
    FORMER = "a"  # names that addresses may still hold
    AWAITING = "y"  # runs whose trace's top is absent, all under the empty value


@lru_cache(64)  # storing a run asks for its own few again and again
def token(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def prefix(index: Index, value_token: str) -> str:
    return f"{index}\t{value_token}\t"


def time_key(time: float | None) -> str:
    return f"{LAST_TIME - int(time or 0):0{TIME_DIGITS}}"


def run_key(run: Run, copy: int) -> str:
    """A run's key in the store. The final full stop keeps one key from being the beginning of another."""
    session_token = NO_SESSION if run.named_session is None else token(run.named_session)
    return f"{time_key(run.started_at)}-{session_token}-{token(identity_of(run))}-{copy}."


def identity_of(run: Run | Anchor) -> str:
    return f"{run.source}:{run.identity}"


def named_session_token(key: str) -> str:
    return key.split("-")[1]


def identity_token(key: str) -> str:
    return key.split("-")[2]


def session_name(session: str) -> str:
    """A session's name in an index that also holds other names."""
    return f"session:{session}"


def start_time(key: str) -> int:
    return LAST_TIME - int(key[:TIME_DIGITS])


def session_tail(key: str) -> str:
    """The tail of a run's entry in the session index.

    It sorts oldest first, so that parents load before their children.
    """
    return f"{start_time(key):0{TIME_DIGITS}}{key[TIME_DIGITS:]}"


def facets_token(facets: Facets) -> str:
    return json.dumps(facets if facets.more else facets[:-1], separators=(",", ":"))


def entries(run: Run, link_keys: Iterable[str]) -> list[str]:
    values = [(Index.ID, run.id), (Index.PARENT, run.parent_id), (Index.IDENTITY, identity_of(run))]
    values += [(Index.POOL, run.pool), (Index.TITLE, run.title or None), *((Index.LINK, key) for key in link_keys)]
    values += [(Index.WANTED, key) for key in needed_keys(run)] + [(Index.FORMER, name) for name in run.former_names]
    if run.task_key:
        values += [(Index.TASK, run.task_key), (Index.TASK, run.session and session_name(run.session))]
    if run.named_session is not None and run.named_session != run.session:
        values.append((Index.FORMER, session_name(run.named_session)))
    if run.awaits_top:
        values.append((Index.AWAITING, ""))
    found = [prefix(index, token(value)) + run.key for index, value in values if value is not None]
    found.append(prefix(Index.FACETS, facets_token(Facets.of(run))) + run.key)
    if run.session is not None:
        found.append(prefix(Index.SESSION, token(run.session)) + session_tail(run.key))
    return found
