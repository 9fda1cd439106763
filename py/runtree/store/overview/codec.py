"""Rollups and sums as stored bytes. They are read by position and unchecked, because there are very many."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from runtree.analysis.filters import Facets
from runtree.analysis.overview.concerns import Concern
from runtree.analysis.overview.rollups import Rollup, Sighting, Slice, Spot
from runtree.analysis.overview.sums import Cell, Lead, SessionRow, Sum
from runtree.model import Totals
from runtree.store.codec import encode

_SLICE_FIELDS = [field.name for field in fields(Slice)]
# A field that is added to any of these has all rollups made again.
SHAPE = repr([_SLICE_FIELDS, *(kind._fields for kind in (Rollup, Totals, Concern, Sum, SessionRow, Cell))])


def encode_rollups(rollups: Mapping[str, Rollup]) -> bytes:
    def listed(rollup: Rollup) -> list[Any]:
        return [*rollup[:-1], [[getattr(part, name) for name in _SLICE_FIELDS] for part in rollup.slices]]

    return encode({name: listed(rollup) for name, rollup in rollups.items()})


def decode_rollups(stored: bytes) -> dict[str, Rollup]:
    listed = json.loads(stored)
    return {name: Rollup._make([*about, list(map(_slice, slices))]) for name, (*about, slices) in listed.items()}


def decode_sum(stored: bytes) -> Sum:
    found = Sum(*json.loads(stored))
    return found._replace(
        totals=Totals._make(found.totals),
        rows=list(map(SessionRow._make, found.rows)),
        cells=list(map(Cell._make, found.cells)),
        leads=[Lead(SessionRow._make(row), Concern._make(why), spot and Spot(*spot)) for row, why, spot in found.leads],
    )


def _slice(listed: list[Any]) -> Slice:
    part = Slice(*listed)
    *fixed, more = listed[1]
    part.facets, part.totals = Facets._make([*fixed, tuple(map(tuple, more))]), Totals._make(part.totals)
    part.failures, part.edits = list(map(_sighting, part.failures)), list(map(_sighting, part.edits))
    part.concerns = [(Spot(*spot), Concern(*concern)) for spot, concern in part.concerns]
    return part


def _sighting(listed: Any) -> Sighting:
    subject, spot, said = listed
    return Sighting(subject, Spot(*spot), said)
