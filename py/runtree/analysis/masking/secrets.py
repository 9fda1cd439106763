"""The credentials that have been found, and their removal from any text that repeats them.

A key that one tool call gives away as `API_KEY=…` is as secret where a later answer quotes it bare, or where a preview
was cut in the middle of it. So everything is read first, and then masked by value.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from runtree.analysis.masking.detection import SHORTEST_SECRET, credentials

# How much of a secret that was cut short is recognised. The upper bound keeps a text that repeats itself quick.
SHORTEST_PIECE = 8
LONGEST_PIECE = 1000

_CUT = re.compile(r"…|\.\.\.")
_PLAIN = re.compile(r"[a-zA-Z_ .-]{0,19}|.{0,7}")


@dataclass(eq=False)
class Secret:
    kind: str
    number: int  # among those of its kind, so that a reader can tell whether two were the same
    text: str = field(repr=False)
    leads: set[str] = field(default_factory=set, repr=False)

    @property
    def mask(self) -> str:
        """Needs no escape in JSON."""
        return f"[masked {self.kind} {self.number}]"

    def extent(self, text: str, at: int, is_summary: bool) -> int:
        """How much of this secret stands there."""
        if not text.startswith(self.text[:SHORTEST_PIECE], at):
            return 0
        end = at + len(self.text)
        if not text.startswith(self.text, at):
            cut = _CUT.search(text, at + SHORTEST_PIECE, at + min(len(self.text), LONGEST_PIECE) + len("..."))
            end = cut.start() if cut else len(text)
            if end - at > LONGEST_PIECE or not self.text.startswith(text[at:end]):
                return 0
        # A password such as "postgres" is an ordinary word elsewhere. But a summary drops the names of arguments.
        if _PLAIN.fullmatch(self.text) and not text.endswith(tuple(self.leads), 0, at):
            is_word = not (text[at - 1 : at].isalnum() or text[end : end + 1].isalnum())
            return end - at if is_summary and is_word else 0
        return end - at


class Secrets:
    def __init__(self) -> None:
        self._known: dict[str, Secret] = {}
        self._kinds: Counter[str] = Counter()

    def learn(self, texts: Iterable[str]) -> None:
        for kind, text, lead in credentials("\0".join(texts)):
            if text not in self._known:
                self._kinds[kind] += 1
                self._known[text] = Secret(kind, self._kinds[kind], text)
            self._known[text].leads.add(lead)

    def eraser(self, texts: Iterable[str]) -> "Eraser | None":
        """One for these texts, or None if they hold no secret."""
        joined = "\0".join(texts) if self._known else ""
        present = {start for start in {text[:SHORTEST_PIECE] for text in self._known} if start in joined}
        secrets = [secret for secret in self._known.values() if secret.text[:SHORTEST_PIECE] in present]
        return Eraser(secrets) if secrets else None


class Eraser:
    def __init__(self, secrets: Iterable[Secret]) -> None:
        self._by_head: dict[str, list[Secret]] = defaultdict(list)
        # Longest first: the piece in a preview may have been found too, but it stands for the whole.
        for secret in sorted(secrets, key=lambda secret: -len(secret.text)):
            self._by_head[secret.text[:SHORTEST_SECRET]].append(secret)
        self._heads = re.compile("|".join(map(re.escape, self._by_head)))

    def erase(self, text: str, *, is_summary: bool = False) -> tuple[str, list[Secret]]:
        """The text with masks, and the secret behind each."""
        pieces, erased, done = [], [], 0
        for start, end, secret in self._occurrences(text, is_summary):
            if end > done:
                pieces += [text[done:start], secret.mask]
                erased.append(secret)
                done = end
        return "".join([*pieces, text[done:]]), erased

    def _occurrences(self, text: str, is_summary: bool) -> Iterator[tuple[int, int, Secret]]:
        """Overlapping ones too, or the end of the second would be left standing."""
        at = -1
        while head := self._heads.search(text, at + 1):
            at = head.start()
            extents = ((secret.extent(text, at, is_summary), secret) for secret in self._by_head[head[0]])
            length, secret = max(extents, key=lambda each: each[0])
            if length:
                yield at, at + length, secret
