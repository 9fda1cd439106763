"""Credentials that their name gives away: in settings, JSON, XML, flags, URLs and code.

The name decides whether a value is secret. What surrounds the value decides whether it is one at all, since
`password: swordfish` is a setting, while `password: hashed,` and `password = ask()` are code.
"""

import re
from collections.abc import Iterator

from runtree.analysis.masking import values
from runtree.analysis.masking.names import STEMS, Name, judged, words_in
from runtree.analysis.masking.syntax import BREAK, GAP, NEXT, QUOTE, RUN_STEP, WORD, Found, value

_LONGEST_NAME = 60
_SHORTEST_PLAIN_KEY = 6
_SHORTEST_UNNAMED_KEY = 16
# What lies in a longer value is not searched, even if that is no secret, or a text of names alone would be quadratic.
_LONGEST_SEARCHED = 1000

_LINKS = {
    # `<add key="Password" value="x"/>`, and the lists of names and values that Kubernetes and others keep.
    "pair": rf"(?:{QUOTE},?(?:{BREAK})?|{BREAK}){GAP}(?:{QUOTE})?(?:value|default)(?:{QUOTE})?{GAP}[:=]{GAP}",
    "typed": rf":{GAP}&?[\w\[\]]{{1,20}} = (?={QUOTE})",
    "block": rf": [|>]-?{BREAK}{GAP}",
    "assignment": rf"(?:{QUOTE}\]?|\*\*)?{GAP}(?:=>|[:?]=|===? |=|:(?!:)(?:\*\*(?= ))?){GAP}",
    "element": rf"(?: [^<>\n\0]{{1,80}})?>(?:<!\[cdata\[|{BREAK}{GAP})?(?=[^<\n\0]{{1,1000}}+(?:{BREAK}{GAP})?</)",
    "argument": rf"\((?={QUOTE})",
    "word": NEXT,
}
# Each begins with a literal, which `re` finds many times sooner than a class. They are matched in lower case.
_LINK = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _LINKS.items())
_NAME_ENDS = [re.compile(rf"{stem}[\w-]{{0,40}}+(?={_LINK})", re.ASCII) for stem in STEMS]
# Matched backwards. The letter of an escape such as `\n` is no part of the name.
_NAME_START = re.compile(r"(?:(?![nrt]\\)[\w-])*", re.ASCII)

# As in `Password=x;User Id=y`.
_ITEM = rf"(?:(?![;&,][\w ]{{1,30}}=|</){RUN_STEP})++"
_IN_CODE = re.compile(value(rf"(?:[%$][{{(])?{WORD}"))
_IN_SETTINGS = re.compile(value(_ITEM))
_IN_ENVIRONMENT = re.compile(value(rf"(?:(?!</){RUN_STEP})++"))
_IN_ELEMENT = re.compile(value(r"[^<\]\\\r\n\0]++"))
_TO_LINE_END = re.compile(value(rf"{_ITEM}(?: [a-zA-Z\d]{{1,20}}+){{0,7}}+"))
_LINE_END = re.compile(rf"{GAP}(?:{BREAK}|\0|\Z|(?<= )#|{QUOTE}(?!\w))")
_LINE_START = re.compile(rf"(?:{BREAK}|\0|\A|{QUOTE})[\s\d→+-]*\Z")
_SETS_NEXT_WORD = re.compile(r"(?:\b(?:ENV|setenv|setx|set(?: -\w+)?) |\((?:\\*[\"']))\Z")
_CLOSING = re.compile(r"[;&,)}]{1,9}:?\Z")


def named_values(text: str, lowered: str) -> Iterator[Found]:
    for pattern in _NAME_ENDS:
        done = 0
        for match in pattern.finditer(lowered):
            if match.start() < done:
                continue
            start = _name_start(text, match.start())
            if name := judged(text[start : match.end()]):
                setting = _Setting(text, start, match, name)
                secret, at = setting.value()
                if is_secret := secret and setting.is_secret(secret, at):
                    yield Found(name.kind, secret, text[start:at])
                if is_secret or len(secret) > _LONGEST_SEARCHED:
                    done = at + len(secret)


def _name_start(text: str, stem: int) -> int:
    head = _NAME_START.match(text[max(stem - _LONGEST_NAME, 0) : stem][::-1])
    return stem - (head.end() if head else 0)


class _Setting:
    """A credential's name, and what follows it."""

    def __init__(self, text: str, start: int, match: re.Match[str], name: Name) -> None:
        self._text, self._name = text, name
        self._before = text[max(start - _LONGEST_NAME, 0) : start]
        self._spelling = text[start : match.end()]
        self._form = match.lastgroup or ""
        self._link, self._value_at = match[self._form], match.end(self._form)
        self._is_quoted = False

    def value(self) -> tuple[str, int]:
        """The value that follows the name, and its position. It is empty where the name is only mentioned."""
        pattern = self._pattern()
        match = pattern and pattern.match(self._text, self._value_at)
        if not match:
            return "", self._value_at
        secret, self._is_quoted = match["secret"], bool(match["quote"])
        if pattern is _TO_LINE_END and not _LINE_END.match(self._text, match.end()) and not self._is_quoted:
            secret = secret.partition(" ")[0]
        if not self._is_quoted and (end := _CLOSING.search(secret)):
            secret = secret[: end.start()]
        return secret.rstrip(), match.start("secret")

    def is_secret(self, secret: str, at: int) -> bool:
        if not values.is_literal(secret) or values.names_a_credential(secret):
            return False
        if not self._name.is_sure:
            if self._spelling.isupper() and "= " not in self._link:
                return values.looks_random(secret) or (secret.isalpha() and len(secret) >= _SHORTEST_UNNAMED_KEY)
            return values.looks_generated(secret)
        if self._name.kind != "password" and len(secret) < _SHORTEST_PLAIN_KEY:
            return False
        if " " in secret:
            return self._is_passphrase(secret)
        if self._form == "word" and "," in self._link and not self._is_quoted:
            return False
        if self._is_quoted or self._form in ("element", "block", "word"):
            return words_in(secret) != words_in(self._spelling) or not values.is_identifier(secret)
        return self._is_bare_secret(secret, at + len(secret))

    def _pattern(self) -> re.Pattern[str] | None:
        is_password = self._name.kind == "password"
        if self._form == "element":
            return _IN_ELEMENT
        if self._form == "argument":
            return _IN_CODE if words_in(self._spelling)[0] in ("set", "with") else None
        if self._form == "word":
            is_set = self._spelling.startswith("-") or _SETS_NEXT_WORD.search(self._before)
            return _IN_SETTINGS if is_set and (self._spelling.startswith("-") or "_" in self._spelling) else None
        if "==" in self._link and "password" not in self._spelling.lower():
            return None
        if self._spelling == "PASS" and self._link.startswith(":"):  # a test runner's verdict
            return None
        if self._before.endswith(("?", "&")):
            return _IN_CODE
        if self._is_in_environment:
            return _IN_ENVIRONMENT
        return _TO_LINE_END if is_password and self._link != "=" and self._starts_line else _IN_SETTINGS

    @property
    def _starts_line(self) -> bool:
        return bool(_LINE_START.search(self._before))

    @property
    def _is_in_environment(self) -> bool:
        return self._spelling.isupper() and self._link == "=" and not self._before.endswith((";", "&", "?"))

    def _is_passphrase(self, words: str) -> bool:
        """Whether several words are a passphrase, and not a description or the label of a form's field."""
        if not self._is_quoted:
            return not any(values.is_common(word) or judged(word) for word in words.split())
        is_label = words_in(self._spelling)[-1] in words_in(words)
        return self._is_in_environment or (self._name.kind in ("password", "secret") and not is_label)

    def _is_bare_secret(self, secret: str, end: int) -> bool:
        is_password, then = self._name.kind == "password", self._text[end : end + len(" and ")]
        ends_line = bool(_LINE_END.match(self._text, end))
        if values.is_expression(secret):
            # In a file of settings, `open.sesame` is a password.
            is_setting = self._is_in_environment or (is_password and self._link == ": " and self._starts_line)
            is_call = secret.endswith(("(", "[", "]", ">")) or ")" in secret or then.startswith((",", ")", ";"))
            return is_setting and not is_call and not judged(secret) and (ends_line or self._is_in_environment)
        if values.is_identifier(secret):
            return self._is_plain_secret(secret, then, ends_line)
        if secret.isdigit():
            return is_password or self._spelling.isupper()
        return self._is_in_environment or not secret.startswith(("(", "[", "{"))

    def _is_plain_secret(self, word: str, then: str, ends_line: bool) -> bool:
        """Whether a bare word is the value itself, and not a variable that holds it."""
        is_variable, words = self._spelling.isupper(), words_in(word)
        ends_item = then.startswith((",", ")", ";"))
        if word.startswith(("*", "&")) and not self._is_in_environment:  # a pointer, or an alias in YAML
            return False
        if is_variable and "= " not in self._link and not ends_item:
            return True
        if words == words_in(self._spelling)[-len(words) :] or (len(words) > 1 and judged(word)):
            return False
        if self._link == "=":
            return not then.startswith((",", ")"))
        if "= " in self._link:
            is_code = self._spelling == "token" or "_" in word or self._before.endswith((", ", "self.", "this."))
            return ends_line and not is_code and not ends_item
        is_listed = word.isalpha() and word.islower() and (is_variable or self._name.kind == "password")
        return ends_line or (is_listed and then.startswith((",", "}", " }", " and ")))
