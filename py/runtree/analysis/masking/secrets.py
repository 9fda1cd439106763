"""The credentials that have been found, and their removal from any text that repeats them.

A key that one tool call gives away as `API_KEY=…` is as secret where a later answer quotes it bare, or where a preview
was cut in the middle of it. So everything is read first, and then masked by value.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from runtree.analysis.masking.detection import credentials
from runtree.analysis.masking.lexicon import Lexicon

# How much of a secret that was cut short is recognised. The upper bound keeps a text that repeats itself quick.
SHORTEST_PIECE = 8
LONGEST_PIECE = 1000
# How much of what stood before a secret is kept.
LONGEST_LEAD = 24

_CUT = re.compile(r"…|\.\.\.")
_PLAIN = re.compile(r".{0,7}|[a-zA-Z]{0,9}|(?=.{0,19}[_ .-])[a-zA-Z_ .-]{0,19}")


@dataclass(eq=False)
class Secret:
    kind: str
    number: int  # among those of its kind, so that a reader can tell whether two were the same
    text: str = field(repr=False)
    leads: set[str] = field(default_factory=set, repr=False)

    @property
    def mask(self) -> str:
        """The text that replaces this secret. It needs no escape in JSON."""
        return f"[masked {self.kind} {self.number}]"

    def extent(self, text: str, at: int, is_summary: bool) -> int:
        """How many characters of this secret stand at a position of the text."""
        if not text.startswith(self.text[:SHORTEST_PIECE], at):
            return 0
        end = at + len(self.text)
        if not text.startswith(self.text, at):
            cut = _CUT.search(text, at + SHORTEST_PIECE, at + min(len(self.text), LONGEST_PIECE) + len("..."))
            end = cut.start() if cut else len(text)
            if end - at > LONGEST_PIECE or not self.text.startswith(text[at:end]):
                return 0
        # A password such as "postgres" is an ordinary word elsewhere. But a summary drops the names of arguments.
        if _PLAIN.fullmatch(self.text) and not self._is_led(text, at):
            is_word = not (text[at - 1 : at].isalnum() or text[end : end + 1].isalnum())
            return end - at if is_summary and is_word else 0
        return end - at

    def _is_led(self, text: str, at: int) -> bool:
        return any(text[start:at] in self.leads for start in range(max(at - LONGEST_LEAD, 0), at + 1))


class Secrets:
    def __init__(self) -> None:
        self._known: dict[str, Secret] = {}
        self._kinds: Counter[str] = Counter()
        self._eraser: Eraser | None = None

    def learn(self, texts: Iterable[str]) -> None:
        for kind, text, lead in credentials("\0".join(texts)):
            if text not in self._known:
                self._kinds[kind] += 1
                self._known[text] = Secret(kind, self._kinds[kind], text)
                self._eraser = None
            self._known[text].leads.add(lead[-LONGEST_LEAD:])

    def eraser(self, texts: Iterable[str]) -> "Eraser | None":
        """An eraser for these texts, or None if they hold no secret."""
        if not self._known:
            return None
        self._eraser = self._eraser or Eraser(self._known.values())
        return self._eraser if self._eraser.may_find("\0".join(texts)) else None


class Eraser:
    def __init__(self, secrets: Iterable[Secret]) -> None:
        self._secrets = {secret.text: secret for secret in secrets}
        self._lexicon = Lexicon(self._secrets, shortest_start=SHORTEST_PIECE)

    def may_find(self, text: str) -> bool:
        return any(True for _ in self._lexicon.starts(text))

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
        """The start, end and secret of each occurrence.

        Overlapping ones are included, or the end of the second would stay unmasked.
        """
        for at in self._lexicon.starts(text):
            extents = [
                (self._secrets[word].extent(text, at, is_summary), len(word), word)
                for word in self._lexicon.nearest(text, at)
            ]
            # Of two that reach as far, the longer: the piece in a preview may have been found too.
            length, _, word = max(extents)
            if length:
                yield at, at + length, self._secrets[word]
