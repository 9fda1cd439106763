"""Where the overview's marks lead."""

from runtree.analysis.changes.paths import is_rooted
from runtree.analysis.overview.slices import JOINT, Spot
from runtree.analysis.overview.sums import SessionRow
from runtree.analysis.projects import short_name
from runtree.views.address import Address


def to_session(address: Address, row: SessionRow) -> Address:
    if row.session is None or row.is_one_run:
        return address.unselected().but(key=row.first)
    return address.unselected().but(session=row.session)


def to_spot(address: Address, spot: Spot) -> Address:
    return address.unselected().but(key=spot.run, event=spot.event or "", view="")


def file_name(subject: str) -> str:
    repository, _, path = subject.partition(JOINT)
    return f"{short_name(repository)}/{path}" if repository and not is_rooted(path) else path
