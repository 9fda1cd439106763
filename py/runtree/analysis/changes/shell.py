"""The simple commands in a line of shell, read well enough to tell what they are. Nothing is run or expanded."""

import re
from itertools import dropwhile
from typing import NamedTuple

_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-? ?['"]?(\w+)['"]?([^\n]*)\n.*?(?:^\s*\1$|\Z)""", re.DOTALL | re.MULTILINE)
# A closing quote is optional, because a long command is cut.
_TOKEN = re.compile(r"""(&&|\|\||[;|\n()&])|(\d?>&\d|&?>>?|(?:"(?:[^"\\]|\\.)*+"?|'[^']*+'?|\\.|[^\s;|&()>"'\\])++)""")
_QUOTES = re.compile(r"""["']""")
_LEAD_IN = re.compile(r"\w+=.*|-.*|\d+[smh]?|env|time|timeout|sudo|nice|exec|do|then|else|if|!|\{|npx|bunx|uvx", re.S)
_RUNNERS = frozenset({"uv", "poetry", "pipenv", "pdm", "hatch", "bundle", "mise", "pnpm", "yarn", "npm"})
_OUTPUT = (">", ">>", "&>", "&>>")

_CHANGES_ITS_ARGUMENTS = re.compile(
    r"(?:rm|mv|tee|truncate|patch|black|isort|rustfmt|dos2unix|ruff format|mix format|git (?:rm|mv|checkout|restore)) "
    r"|(?:sed|perl|clang-format) (?:.* )?(?:-[a-zA-Z]*i|--in-place)"
    r"|(?:gofmt|goimports|shfmt) (?:.* )?-w "
    r"|.* --(?:write|fix) "
)


class Simple(NamedTuple):
    words: list[str]  # from the program's bare name on, without quotes and redirections
    outputs: list[str]  # the files to which it is redirected
    then: str  # the operator that follows it, if another command does

    @property
    def text(self) -> str:
        return " ".join(self.words)


def simple_commands(command: str) -> list[Simple]:
    found: list[Simple] = []
    tokens: list[str] = []
    script = _HERE_DOCUMENT.sub(r"\2", command).replace("\\\n", " ")
    for operator, word in [*_TOKEN.findall(script), (";", "")]:
        if word:
            tokens.append(word)
        elif tokens:
            found.append(_simple(tokens, operator))
            tokens = []
    return [*found[:-1], found[-1]._replace(then="")] if found else []


def changed_paths(command: str) -> list[str]:
    """The files and folders that a command names as ones to write, move or remove. It may change others as well."""
    found = []
    for simple in simple_commands(command):
        found += simple.outputs
        if simple.words[:1] == ["cp"]:
            found.append(simple.words[-1])
        elif _CHANGES_ITS_ARGUMENTS.match(simple.text + " ") and "--check" not in simple.words:
            found += simple.words[1:]
    return [path for path in found if path and not path.startswith("-")]


def _simple(tokens: list[str], then: str) -> Simple:
    words: list[str] = []
    outputs: list[str] = []
    for previous, token in zip(["", *tokens], tokens, strict=False):
        if token not in _OUTPUT and ">&" not in token[:3]:
            (outputs if previous in _OUTPUT else words).append(_QUOTES.sub("", token))
    words = list(dropwhile(_LEAD_IN.fullmatch, words))
    if len(words) > 2 and words[0] in _RUNNERS and words[1] in ("run", "exec"):
        words = list(dropwhile(_LEAD_IN.fullmatch, words[2:]))
    return Simple([words[0].rpartition("/")[2], *words[1:]] if words else [], outputs, then)
