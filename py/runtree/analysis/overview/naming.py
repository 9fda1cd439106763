"""The user's names, put on the overview's rows as they are asked for. A rollup holds only what is derived."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from runtree.analysis.annotations import Notebook, merged
from runtree.analysis.overview.rollups import Rollup
from runtree.analysis.overview.sums import SessionRow, Sum
from runtree.model.annotation import Annotation

Row = TypeVar("Row", SessionRow, Rollup)


class Naming(NamedTuple):
    notebook: Notebook
    of_runs: Mapping[str, Annotation]  # by key

    def of(self, row: SessionRow | Rollup) -> Annotation:
        """The annotation to show on a row. A session of one run also gets what is written on that run."""
        own = self.notebook.of_session(row.session)
        return merged(own, self.of_runs[row.first]) if row.is_one_run and row.first in self.of_runs else own

    def row(self, row: Row) -> Row:
        annotation = self.of(row)
        return row._replace(title=annotation.name) if annotation.name else row

    def sum(self, whole: Sum) -> Sum:
        if not self.notebook.entries:
            return whole
        leads = [lead._replace(row=self.row(lead.row)) for lead in whole.leads]
        return whole._replace(rows=list(map(self.row, whole.rows)), leads=leads)
