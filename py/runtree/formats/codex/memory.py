"""What one turn leaves for the next: all that is needed to read on from the middle of a file."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

from runtree.formats.source import StaleCheckpointError

# A checkpoint keeps so many turns whole, and only the prompts of the others, so that it stays small.
REMEMBERED_TURNS = 50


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
    older_prompts: str | None = None  # of turns before `branch`: a line each, with its digest and its event id

    def save(self) -> dict[str, Any]:
        older, recent = self.branch[:-REMEMBERED_TURNS], self.branch[-REMEMBERED_TURNS:]
        if not older:
            return asdict(self)
        lines = "".join(f"{digest} {event}\n" for past in older for event, digest in past.prompts.items())
        return asdict(replace(self, branch=recent, older_prompts=(self.older_prompts or "") + lines))

    def prompts(self) -> Iterator[tuple[str, int]]:
        """The event id and the digest of each prompt on the branch, oldest first."""
        for line in (self.older_prompts or "").split("\n")[:-1]:
            digest, _, event = line.partition(" ")
            yield event, int(digest)
        for past in self.branch:
            yield from past.prompts.items()

    @classmethod
    def load(cls, saved: dict[str, Any]) -> Self:
        memory = cls(**saved)
        memory.branch = [Past(*past) for past in saved["branch"]]
        return memory

    def roll_back(self, user_turns: int) -> list[str]:
        """Take back the last user turns, and return the ids of their runs.

        A run with no prompt, such as a compaction, is no user turn.
        """
        taken = []
        while user_turns and self.branch:
            past = self.branch.pop()
            taken.append(past.id)
            self.branch_point = past.branch_point
            user_turns -= bool(past.prompts)
        if not self.branch and self.older_prompts is not None:
            raise StaleCheckpointError
        return taken[::-1]
