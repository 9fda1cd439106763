"""What Node's `util.inspect` prints of plain data, as JSON. The text is only matched, never evaluated."""

import json
import re

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|`(?:[^`\\\n]|\\.)*+`"""
_PIECE = re.compile(_STRING)
_TOKEN = re.compile(
    rf"""(?P<text>(?:{_STRING})(?:\ \+\s+(?:{_STRING}))*+)(?P<rest>\.\.\.\ \d+\ more\ characters?)?
    | (?P<key>\b[A-Za-z_$][\w$]*+)(?=:)
    | (?P<type>\[Object:\ null\ prototype\]\ |\b[A-Z]\w*+(?:\(\d+\))?\ )(?=[{{\[])
    | (?P<omitted>\[[A-Z][\w :]*+\]|\.\.\.\ \d+\ more\ items?)
    | (?P<word>\bundefined\b|\bNaN\b|-?\bInfinity\b|=>)""",
    re.VERBOSE,
)
_WORDS = {"undefined": "null", "=>": ":"}
_ESCAPE = re.compile(r"\\(?:x([0-9A-Fa-f]{2})|u([0-9A-Fa-f]{4})|(.))")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v"}


def as_json(printed: str) -> tuple[str, bool]:
    """The printed data as JSON, and whether Node shortened any of it.

    Its words for what it left out are kept in that place, as text.
    """
    is_shortened = any(token["rest"] or token["omitted"] for token in _TOKEN.finditer(printed))
    return _TOKEN.sub(_spelled, printed), is_shortened


def _spelled(token: re.Match[str]) -> str:
    if token["text"]:
        pieces = (_ESCAPE.sub(_unescaped, piece[1:-1]) for piece in _PIECE.findall(token["text"]))
        return json.dumps("".join(pieces) + (token["rest"] or ""))
    return "" if token["type"] else _WORDS.get(token[0]) or json.dumps(token[0])


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2]
    return chr(int(code, 16)) if code else _CONTROLS.get(escape[3], escape[3])
