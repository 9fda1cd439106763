"""Trace text in a file that people read."""

import re

_STEERING = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Spells out control codes and direction overrides, which could steer a terminal or disguise text."""
    return _STEERING.sub(lambda found: f"⟦U+{ord(found[0]):04X}⟧", text)


def encoded(text: str) -> bytes:
    """The text as UTF-8. A lone surrogate, which JSON can hold and UTF-8 cannot, is written as its escape."""
    return text.encode(errors="backslashreplace")
