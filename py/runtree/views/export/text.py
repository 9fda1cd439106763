"""Trace text in a file that people read."""

import re

_STEERING = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Control codes steer a terminal, and direction overrides make text read as something else. They are spelled."""
    return _STEERING.sub(lambda found: f"⟦U+{ord(found[0]):04X}⟧", text)


def encoded(text: str) -> bytes:
    """UTF-8 cannot hold a lone surrogate, which JSON can. It is written as its escape."""
    return text.encode(errors="backslashreplace")
