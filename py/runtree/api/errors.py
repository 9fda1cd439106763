"""What the library raises."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runtree.api.files import Skipped


class RuntreeError(Exception):
    """What was asked cannot be done. The message is one line, fit to show."""


class NoRunsError(RuntreeError):
    """A path is not there, or the paths hold no run."""

    def __init__(self, message: str, skipped: "Sequence[Skipped]" = ()) -> None:
        super().__init__(message)
        self.skipped = list(skipped)
