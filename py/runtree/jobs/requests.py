"""The jobs that the worker does. `worker/main.py` names the function that performs each."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from runtree.analysis.filters import Filter
from runtree.analysis.overview.answers import Answer, Question
from runtree.analysis.variants import answers as variants
from runtree.jobs.messages import Request
from runtree.model import Hit, Progress, Report
from runtree.model.companion import CompanionState
from runtree.store.backup import Tally
from runtree.views.export.dialog import ExportProgress, ExportScope
from runtree.views.export.targets import Options


@dataclass(frozen=True)
class ImportFiles(Request[Report, Report]):
    """Import the attached files."""

    # For a followed folder: the paths to read. The other files serve only as their side files.
    changed: list[str] | None = None


@dataclass(frozen=True)
class ReadShare(Request[None, None]):
    """Read a share of a long import, as one worker asks of another.

    The share is attached to the progress; see `store/shares.py`.
    """

    positions: list[int]


@dataclass(frozen=True)
class ImportExample(Request[Report, Report]):
    pass


@dataclass(frozen=True)
class KeepUp(Request[Progress, None]):
    """Do the store's pending work: migrating, linking, rebuilding and reindexing."""


@dataclass(frozen=True)
class Delete(Request[Progress, int]):
    """Delete a run, or else a session as it is by then, or else everything. The result is how many runs went."""

    run_key: str | None = None
    session: str | None = None


@dataclass(frozen=True)
class BackUp(Request[Tally, Tally]):
    """Write a backup. The pieces of the file are attached to the progress, as Blobs."""


@dataclass(frozen=True)
class Search(Request[list[Hit], None]):
    text: str
    wanted: Filter
    limit: int


@dataclass(frozen=True)
class FindVariants(Request[tuple[int, int], variants.Answer]):
    """Group runs by the path that they took. The progress is how many runs have been read, and of how many."""

    question: variants.Question


@dataclass(frozen=True)
class OfferComparisons(Request[None, list[variants.Offer]]):
    key: str
    parent_key: str | None


@dataclass(frozen=True)
class Export(Request[ExportProgress, ExportProgress]):
    """Export runs to a file. The file is attached to the last progress."""

    key: str
    scope: ExportScope
    options: Options
    target: str


@dataclass(frozen=True)
class Clip(Request[None, str]):
    """Write an event as a piece of Markdown. A finding has a headline and a detail, and may have no event."""

    key: str
    event: str | None
    headline: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Send(Request[ExportProgress, ExportProgress]):
    key: str
    scope: ExportScope
    options: Options
    url: str
    headers: Mapping[str, str] = field(repr=False)
    content_type: str


@dataclass(frozen=True)
class Pair(Request[None, str]):
    """Exchanges a pairing code for the key that the tab keeps."""

    code: str = field(repr=False)


@dataclass(frozen=True)
class FollowCompanion(Request[CompanionState, None]):
    """Imports whatever the companion has or gets, until it is cancelled."""

    key: str = field(repr=False)


@dataclass(frozen=True)
class ChooseOrigins(Request[None, None]):
    key: str = field(repr=False)
    origins: list[str]
    are_wanted: bool


@dataclass(frozen=True)
class SumUp(Request[Answer, Answer]):
    """Sum up the store for the overview.

    While stale rollups are being made again, the progress is the answer so far.
    """

    question: Question
