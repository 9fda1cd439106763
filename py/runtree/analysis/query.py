"""The language of the search box. Any text is a valid query."""

import re
from enum import StrEnum
from typing import NamedTuple


class Field(StrEnum):
    TEXT = ""  # a word or a phrase
    TOOL = "tool"
    FILE = "file"
    MODEL = "model"
    TAG = "tag"
    FAILED = "is:failed"
    STARRED = "is:starred"
    ATTRIBUTE = "="  # the value is the whole of name=value


class Term(NamedTuple):
    field: Field
    value: str = ""  # case-folded
    is_negated: bool = False


class Query(NamedTuple):
    """A parsed search.

    It finds what meets all of its terms, and also whatever has its very text, however much that looks like syntax.
    """

    text: str
    terms: tuple[Term, ...]

    @property
    def readings(self) -> list[tuple[Term, ...]]:
        """The ways to understand it, the literal one first. Exclusions alone, as in `-rf`, are only literal."""
        literal = (Term(Field.TEXT, self.text.casefold()),)
        if self.terms == literal or all(term.is_negated for term in self.terms):
            return [literal] if self.text else []
        return [literal, self.terms]

    @property
    def marked(self) -> list[str]:
        """The texts to highlight in what it found, best first."""
        return list(dict.fromkeys(text for terms in self.readings for text in marked(terms)))


_TOKEN = re.compile(
    r"""(?P<minus>-(?=[^\s-]))?
    (?: (?P<field>tool|file|model|tag):(?=\S) | (?P<name>\w[\w.\-/]*=)(?=[^\s=]) )?
    (?: ["“](?P<phrase>[^"”]+)(?:["”]|$) | (?P<word>\S+) )""",
    re.VERBOSE,
)


def parse(text: str) -> Query:
    """Parse the text of the search box.

    A quote that is still open reaches to the end, so that results do not jump while a phrase is typed.
    """
    terms = map(_term, _TOKEN.finditer(text.strip().casefold()))
    return Query(text.strip(), tuple(dict.fromkeys(terms)))


def values(terms: tuple[Term, ...], *fields: Field) -> list[str]:
    """The values of the terms that have these fields and are not negated."""
    return [term.value for term in terms if term.field in fields and not term.is_negated]


def marked(terms: tuple[Term, ...]) -> list[str]:
    return values(terms, Field.TEXT) + values(terms, Field.ATTRIBUTE, Field.FILE)


def _term(token: re.Match[str]) -> Term:
    value, is_negated = token["phrase"] or token["word"], bool(token["minus"])
    if token["name"]:
        return Term(Field.ATTRIBUTE, token["name"] + value, is_negated)
    if not token["field"] and token["word"] in (Field.FAILED, Field.STARRED):
        return Term(Field(value), "", is_negated)
    return Term(Field(token["field"] or ""), value, is_negated)
