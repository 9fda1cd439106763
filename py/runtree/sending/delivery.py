"""What became of the spans."""

from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Delivery:
    """How far a sending has come, in spans. Its texts are fit to show."""

    total: int
    accepted: int = 0  # the receiver said so, in OTLP's terms
    rejected: int = 0  # the receiver said that it did not take them
    warnings: tuple[str, ...] = ()
    waiting: str = ""  # why the next attempt has to wait
    error: str = ""  # why it stopped early
    unconfirmed: int = 0  # they may have arrived, and no answer says what became of them

    @property
    def answered(self) -> int:
        return self.accepted + self.rejected

    @property
    def unsent(self) -> int:
        return self.total - self.answered - self.unconfirmed

    @property
    def is_accepted(self) -> bool:
        return self.accepted == self.total

    @property
    def summary(self) -> str:
        rest = {"rejected": self.rejected, "unconfirmed": self.unconfirmed, "not sent": self.unsent}
        accepted = f"{self.accepted:,} of {self.total:,} spans accepted"
        return ", ".join([accepted, *(f"{count:,} {fate}" for fate, count in rest.items() if count)])

    def warned(self, *warnings: str) -> Self:
        return replace(self, warnings=tuple(dict.fromkeys(filter(None, (*self.warnings, *warnings)))))
