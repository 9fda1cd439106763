"""What the user has deleted, remembered so that following a folder does not bring it back.

A tombstone holds hashes of ids and no text. It covers a session, some runs of one, a pool, or a run with no session.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from runtree.model import Run
from runtree.store import codec, keys
from runtree.store.database import Database, Delete, Put, Range, Table

PREFIX = "deleted\t"
MOST_SCOPES = 10**7


@dataclass
class Tombstone:
    runs: list[str] | None = None  # the tokens of their identities; None for all that its scope has or will have


def scope_of_key(run_key: str) -> str:
    """The token of the session that a run's file names, or else of the run's identity."""
    session = keys.named_session_token(run_key)
    return keys.identity_token(run_key) if session == keys.NO_SESSION else session


def scopes_of(run: Run) -> list[str]:
    """The scopes whose tombstones may cover a run.

    A part of a pool may not know its session yet, so the pool is a scope too.
    """
    own = scope_of_key(keys.run_key(run, 0))
    return [own] if run.pool is None else [own, keys.token(run.pool)]


async def load(database: Database, scopes: Collection[str]) -> dict[str, Tombstone]:
    stored = await database.get(Table.NOTES, [PREFIX + scope for scope in scopes]) if scopes else []
    return {
        scope: codec.decode(Tombstone, value) or Tombstone()
        for scope, value in zip(scopes, stored, strict=True)
        if value is not None
    }


async def all_scopes(database: Database) -> list[str]:
    return [key.removeprefix(PREFIX) for key in await database.keys(Table.NOTES, Range.under(PREFIX, MOST_SCOPES))]


def covering(run: Run, found: dict[str, Tombstone]) -> list[str]:
    """The scopes in which this run is deleted."""
    identity = keys.token(keys.identity_of(run))
    return [
        scope
        for scope in scopes_of(run)
        if scope in found and (found[scope].runs is None or identity in (found[scope].runs or ()))
    ]


def for_scopes(scopes: Iterable[str]) -> list[Put]:
    return [Put(Table.NOTES, PREFIX + scope, codec.encode(Tombstone())) for scope in scopes]


async def for_runs(database: Database, runs: Collection[Run]) -> list[Put]:
    """The tombstones for these runs.

    Their sessions go on being followed. Their pools do not: a pool's next part would bring the runs back.
    """
    identities: dict[str, list[str]] = defaultdict(list)
    for run in runs:
        identities[scope_of_key(run.key)].append(keys.identity_token(run.key))
    earlier = await load(database, identities)
    rows = for_scopes({keys.token(run.pool) for run in runs if run.pool is not None})
    for scope, tokens in identities.items():
        if (known := earlier.get(scope, Tombstone([])).runs) is not None:
            rows.append(Put(Table.NOTES, PREFIX + scope, codec.encode(Tombstone([*known, *tokens]))))
    return rows


def lifting(scopes: Iterable[str]) -> list[Delete]:
    return [Delete(Table.NOTES, PREFIX + scope) for scope in sorted(scopes)]
