"""What one turn leaves for the next: all that is needed to read on from the middle of a file."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self


class Past(NamedTuple):
    """A run that is still in the thread's context."""

    id: str
    branch_point: str
    last_event: str | None
    prompts: dict[str, int]  # the digest of each, by event id


@dataclass(slots=True)
class Memory:
    turns: int = 0
    own_turns: int = 0
    model: str = ""
    tier: str = ""
    running_total: str = ""  # as the latest token count gave it
    total_is_elsewhere: bool = False  # the file carries on from another, and has had no count of its own yet
    context_size: int | None = None
    branch: list[Past] = field(default_factory=list)
    branch_point: str | None = None  # of the next run, if it takes the place of another

    def save(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def load(cls, saved: dict[str, Any]) -> Self:
        memory = cls(**saved)
        memory.branch = [Past(*past) for past in saved["branch"]]
        return memory

    def roll_back(self, user_turns: int) -> list[str]:
        """Returns the ids of the runs taken back. A run with no prompt, such as a compaction, is no user turn."""
        taken = []
        while user_turns and self.branch:
            past = self.branch.pop()
            taken.append(past.id)
            self.branch_point = past.branch_point
            user_turns -= bool(past.prompts)
        return taken[::-1]
