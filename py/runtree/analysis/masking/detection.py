"""Finding credentials in text: by their own shape, or by what stands before them.

The shapes of vendors' tokens are secretlint's; the build writes that table, see `packaging/token_table.py`. Text may be
JSON within JSON, so a quote can have backslashes before it. No match crosses a NUL, which lets many texts be joined and
searched at once. Every pattern begins with a literal, which `re` finds many times sooner than a class.
"""

import json
import re
from collections.abc import Callable, Iterator
from importlib.resources import files
from typing import NamedTuple

SHORTEST_SECRET = 4

_SHORTEST_TOKEN = 20
_TOKENS = [
    (kind, re.compile(pattern, re.ASCII))
    for kind, pattern in (
        *json.loads(files("runtree.analysis.masking").joinpath("tokens.json").read_bytes()),
        ("Google key", r"AIza[\w-]{35}"),
        ("JSON web token", r"eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,}+\.[\w-]*"),
        ("API key", r"sk-(?=[\w-]{0,40}?[a-zA-Z\d]{16})[\w-]{28,}"),
    )
]
# Both of these come before a token that is a word of its own.
_ESCAPE = re.compile(r"(?:\\[nrt]|\\u\w{4}|%\w\w|\[[\d;]*m)\Z")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=[^\0]{0,120}?[A-Za-z\d+/]{16})"
    r"(?:(?:[^-\0]|-(?!----))*+-----END [A-Z ]{0,40}-----|(?:[\w+/=\s→]|\\+[nrt])*)"
)

_QUOTE = r"""\\*+["']"""
_IS = rf"(?:{_QUOTE}\]?)?[ \t]{{0,20}}(?:=>|:=|[:=])[ \t]{{0,20}}"
_WORD = r"""[^\s\0"'`\\,;&<>(){}\[\]…]{1,4000}+(?![(\[])"""
_VALUE = rf"(?P<quote>{_QUOTE})?(?P<secret>(?(quote)[^\n\0]{{0,500}}?(?=(?<!\\)(?P=quote))|{_WORD}))"
_NAMES = {
    "password": ("password", "passwd", "passphrase", "_pass"),
    "API key": ("api[_-]?key", "access[_-]?key", "secret[_-]?key", "private[_-]?key", "accountkey"),
    "secret": ("secret",),
    "token": ("token",),
}
_STAND_IN = re.compile(r"""[$%{<\[*/~.…"'\\=]|x{4}|your[_ -]|(?:true|false|null|none)\Z""", re.IGNORECASE)
_DOTTED_NAME = re.compile(r"[a-zA-Z_]\w{0,24}(?:\.[a-zA-Z_]\w{0,24})+")
_DIGIT = re.compile(r"\d")


class Found(NamedTuple):
    kind: str
    secret: str
    lead: str = ""  # what stood before it and gave it away, unless its shape did


def _is_literal(found: Found) -> bool:
    """Not a variable, a path or a blank to fill in."""
    return not _STAND_IN.match(found.secret)


def _looks_random(found: Found) -> bool:
    """Source code is full of `token = next_token` and `secret: str`."""
    secret = found.secret
    is_mixed = _DIGIT.search(secret) or (len(secret) >= 20 and secret[1:] != secret[1:].lower() and "_" not in secret)
    is_word = len(secret) >= 8 and " " not in secret and not _DOTTED_NAME.fullmatch(secret)
    # Base64 may begin with a slash, as a path does.
    return bool(is_mixed and is_word and (_is_literal(found) or (secret[0] == "/" and not secret.islower())))


def _may_be_password(found: Found) -> bool:
    """People choose plain words too, so one counts wherever it cannot be a name in a program."""
    is_text = found.lead.endswith(("'", '"')) or (found.lead.isupper() and found.lead.endswith("="))
    is_odd = not found.secret.replace("_", "").replace(".", "").isalpha()
    return _is_literal(found) and (is_text or is_odd)


def _is_variable(found: Found) -> bool:
    """In a file of settings, a password runs on over signs that would end it in code."""
    return found.lead.isupper() and _is_literal(found)


# These are matched against the text in lower case.
_SETTINGS: list[tuple[str, re.Pattern[str], Callable[[Found], bool]]] = [
    (kind, re.compile(pattern), accepts)
    for kind, pattern, accepts in (
        ("password in a URL", r"""://[^\s\0/:@"'\\]{0,200}+:(?P<secret>[^\s\0/"'\\]{1,200})@""", _is_literal),
        ("authorization", rf"authorization{_IS}(?:{_QUOTE})?[a-z]{{3,10}} (?P<secret>{_WORD})", _looks_random),
        ("authorization", rf"authorization{_IS}(?:{_QUOTE})?basic (?P<secret>[a-z\d+/]{{8,}}+=*)", _is_literal),
        ("authorization", rf"authorization{_IS}{_VALUE}", _looks_random),
        ("authorization", rf"bearer (?P<secret>{_WORD})", _looks_random),
        ("cookie", rf"""cookie{_IS}(?:{_QUOTE})?(?P<secret>[\w.-]{{1,80}}=[^\n\0"'\\…]{{8,4000}})""", _is_literal),
        ("password", rf"curl [^\n\0]{{0,300}}?(?:-u|--user) (?:{_QUOTE})?[\w.@-]+:(?P<secret>{_WORD})", _is_literal),
        ("password", r"""passw(?:or)?d=(?P<secret>[^\s\0"'\\…]{1,500})""", _is_variable),
        ("password", rf"--password (?!-){_VALUE}", _may_be_password),
        ("token", rf"--(?:token|api-key|secret) (?!-){_VALUE}", _looks_random),
        *(
            (kind, name + _IS + _VALUE, _may_be_password if kind == "password" else _looks_random)
            for kind, names in _NAMES.items()
            for name in names
        ),
    )
]


def credentials(text: str) -> Iterator[Found]:
    """Those known by their shape come first, since they have the better names. One secret may be found many times."""
    for match in _PRIVATE_KEY.finditer(text):
        yield Found("private key", match[0].rstrip())
    for kind, pattern in _TOKENS:
        for match in pattern.finditer(text):
            if len(match[0]) >= _SHORTEST_TOKEN and _starts_word(text, match.start()):
                yield Found(kind, match[0])
    # The dotted I is the one letter whose lower case is longer, and it would shift every position.
    lowered = text.replace("İ", "I").lower()
    for kind, pattern, accepts in _SETTINGS:
        for match in pattern.finditer(lowered):
            start, end = match.span("secret")
            found = Found(kind, text[start:end], text[match.start() : start])
            if len(found.secret) >= SHORTEST_SECRET and accepts(found):
                yield found


def _starts_word(text: str, at: int) -> bool:
    before = text[max(at - 12, 0) : at]
    return not (before[-1:].isascii() and before[-1:].isalpha()) or bool(_ESCAPE.search(before))
