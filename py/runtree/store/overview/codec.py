"""Rollups and sums as stored bytes. They are read by position and unchecked, because there are very many."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from typing import Any

from runtree.analysis.filters import Facets
from runtree.analysis.overview.concerns import Concern
from runtree.analysis.overview.disagreement import Tries
from runtree.analysis.overview.rollups import Rollup
from runtree.analysis.overview.slices import Sighting, Slice, Spot
from runtree.analysis.overview.sums import Cell, Lead, Scope, SessionRow, Sum
from runtree.model import Totals
from runtree.store.codec import encode

_SLICE_FIELDS = [field.name for field in fields(Slice)]
# A field that is added to any of these has all rollups made again.
SHAPE = repr([_SLICE_FIELDS, *(kind._fields for kind in (Rollup, Totals, Concern, Sum, SessionRow, Cell, Tries))])


def encode_rollups(rollups: Mapping[str, Rollup]) -> bytes:
    """Encode a shelf's rollups. Slices share few facets, so each stores only the number of its own."""
    facets: dict[Facets, int] = {}

    def listed(part: Slice) -> list[Any]:
        day, own, *rest = (getattr(part, name) for name in _SLICE_FIELDS)
        return [day, facets.setdefault(own, len(facets)), *rest]

    named = {name: [*rollup[:-1], list(map(listed, rollup.slices))] for name, rollup in rollups.items()}
    return encode([list(facets), named])


def decode_rollups(stored: bytes, scope: Scope, keeps: Callable[[Slice], bool] = bool) -> dict[str, Rollup]:
    """Decode a shelf's rollups, keeping only the slices in scope and the rollups that have any.

    `keeps` is shown a slice whose tuples are still lists.
    """
    listed, named = json.loads(stored)
    facets = [Facets._make([*fixed, tuple(map(tuple, more))]) for *fixed, more in listed]
    is_admitted = list(map(scope.wanted.admits_facets, facets))

    def counted(slices: list[list[Any]]) -> Iterator[Slice]:
        for day, number, *rest in slices:
            is_in_scope = is_admitted[number] and scope.first_day <= day <= scope.last_day
            if is_in_scope and keeps(part := Slice(day, facets[number], *rest)):
                yield _with_tuples(part)

    found = ((name, about, tries, list(counted(slices))) for name, (*about, tries, slices) in named.items())
    return {
        name: Rollup._make([*about, tries and Tries._make(tries), slices])
        for name, about, tries, slices in found
        if slices
    }


def decode_sum(stored: bytes) -> Sum:
    found = Sum(*json.loads(stored))
    return found._replace(
        totals=Totals._make(found.totals),
        rows=list(map(SessionRow._make, found.rows)),
        tries=[(title, Tries._make(tries)) for title, tries in found.tries],
        cells=list(map(Cell._make, found.cells)),
        leads=[Lead(SessionRow._make(row), Concern._make(why), spot and Spot(*spot)) for row, why, spot in found.leads],
    )


def _with_tuples(part: Slice) -> Slice:
    part.totals = Totals._make(part.totals)
    if part.failures or part.edits or part.concerns:
        part.failures, part.edits = list(map(_sighting, part.failures)), list(map(_sighting, part.edits))
        part.concerns = [(Spot(*spot), Concern(*concern)) for spot, concern in part.concerns]
    return part


def _sighting(listed: Any) -> Sighting:
    subject, spot, said = listed
    return Sighting(subject, Spot(*spot), said)
