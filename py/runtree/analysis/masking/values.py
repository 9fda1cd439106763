"""Whether a value could be a credential, or only stands for one."""

import re

from runtree.analysis.masking.names import judged

_REFERENCE = re.compile(
    r"""
    \$[{(] | \$\$?[A-Z_\d]++(?![a-z]) | \$[a-z][a-zA-Z]*+(?:_\w+)?(?:$|[-.:\[/,;)}]) | [#%]\{ | \{\{ | \{% | <%
    | %\w+%$ | %\(\w+\) | %[-\d.]*[sdr](?:$|[:/ ]) | \{[\w.:!\[\]]*\} | <[\w .:/|-]*(?:>|$)
    | \[[\w .-]*(?:\]\W*)?$ | \[masked\b | @[\w.]+@$
    | !(?:Ref|Sub|GetAtt|vault|secret|env)\b | (?:op|vault|env|file|arn|ref\+\w+): | https?://
    | (?:~|\.\.?)/ | /(?:[a-z\d_./-]*$|Users/|[\w/-]*\.\w) | [A-Z]:\\ | --[a-z]
    """,
    re.VERBOSE,
)
_BLANK = re.compile(r"[\W_]*$|x{4}|your[_ -]|.*(?:[_ -]here$|\.\.\.$|\*{3}|x{6})|[\s,)]", re.IGNORECASE)
# What programs and people write where a value could be.
_COMMON_WORD = re.compile(
    r"""
    true|false|null|none|nil|undefined|yes|no|on|off|str|string|bytes?|int|integer|number|bool|boolean|text|any|object
    |char|varchar|secretstr|optional|required|default|value|data|input|self|this|that|await|new|lambda|function|async
    |redacted|masked|hidden|omitted|placeholder|todo|empty|blank|unset|missing|unknown|include|omit|same-origin|inherit
    |hash|hashed|options?|flag|argument|read|write|bearer|basic|the|an?|of|for|to|in|is|if|or|and|not|with|from|must|will|when
    """,
    re.VERBOSE | re.IGNORECASE,
)
_EXPRESSION = re.compile(
    r"[&*!]?[a-zA-Z_]\w{0,24}(?:(?:\??\.|::|->)[a-zA-Z_]\w{0,39})+(?:$|[!,;)(\[])|[a-zA-Z_]+[(\[<]"
)
_IDENTIFIER = re.compile(r"[&*]?[a-zA-Z_]+\d?")
_VARIABLE = re.compile(r"[A-Z]+(?:_[A-Z\d]+)+")
_DIGIT = re.compile(r"\d")
_UNBROKEN = re.compile(r"[a-zA-Z\d+/]{12}")


def is_literal(value: str) -> bool:
    """Whether a value is literal: not a variable, a path, a blank to fill in, or a word such as `null`."""
    is_named_variable = value.startswith("$") and value[1:].isalpha() and judged(value[1:])
    return not (_REFERENCE.match(value) or _BLANK.match(value) or is_common(value) or is_named_variable)


def is_common(word: str) -> bool:
    return bool(_COMMON_WORD.fullmatch(word))


def is_expression(value: str) -> bool:
    """Whether a value is code, such as `settings.key` or `read_key(`."""
    return bool(_EXPRESSION.match(value))


def is_identifier(value: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(value))


def names_a_credential(value: str) -> bool:
    """Whether a value is the name of a variable that holds a credential, such as `OPENAI_API_KEY`."""
    return bool(_VARIABLE.fullmatch(value) and judged(value))


def is_odd(value: str) -> bool:
    """Whether a value has a digit or a sign that sets it apart from a word of a sentence or a name in a program."""
    return is_literal(value) and not is_expression(value) and bool(re.search(r"[\d!@#$%^&*+=~]", value))


def looks_random(value: str) -> bool:
    is_mixed = _DIGIT.search(value) or (len(value) >= 20 and value[1:] != value[1:].lower() and "_" not in value)
    return bool(is_mixed) and len(value) >= 8 and " " not in value and is_literal(value) and not is_expression(value)


def looks_generated(value: str) -> bool:
    """A stricter `looks_random`, for a name that says little.

    Ids, dates and versions are random enough, but come in short pieces.
    """
    return looks_random(value) and not value.isdigit() and bool(_UNBROKEN.search(value)) and "-" not in value[8:-8]
