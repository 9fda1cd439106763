"""Credentials that their place gives away: in a URL, a header, a command or a sentence."""

import re
from collections.abc import Callable, Iterator

from runtree.analysis.masking.syntax import BREAK, GAP, IS, NEXT, QUOTE, RUN, RUN_STEP, WORD, Found, value
from runtree.analysis.masking.values import is_expression, is_literal, is_odd, looks_generated, looks_random

_ARGUMENT = value(rf"(?!-){RUN_STEP}+(?<![;,)])")
_OPTIONS = r"(?:[^\n\0|;&\\]|\\++(?!n)|(?<= )\\*+\n){0,300}?"
# A word of a sentence, without the full stop after it.
_SAID = value(r"""[^\s\0"'`\\…]+(?<![.,;:)}?])""")
_SENTENCE_END = rf"(?=[.,;!]?(?:{QUOTE}|{BREAK}|\0|\Z)|[.,;] | and )"
_STATE = re.compile(
    r"\w*(?:ed|ing|tion|ly|ble|ive|ous|ful|less|ent|ant|ary|ory|ial|al)|(?:in|un)?(?:correct|valid|secure|safe|set|known)"
    r"|wrong|right|weak|strong|short|long|fine|okay|good|here|there|below|above|secret|private|public|stale|gone|lost"
    r"|shown|given|taken|written|kept|case-\w+|plaintext|random|unique|ready|done|what|called|reset|null|fake|bad|auth|login|managers?|hash(?:es)?"
)

# By program, the option that takes a password. Its case matters: for mysql, `-P` is the port.
_PASSWORD_OPTIONS = {
    "mysql": "-p",
    "mariadb": "-p",
    "7z ": "-p",
    "rar ": "-p",
    "sshpass": f"-p{NEXT}?",
    "login": f"-p{NEXT}",
    "mongo": f"-p{NEXT}",
    "mosquitto_": f"-P{NEXT}",
    "redis-cli": f"-a{NEXT}",
    "sqlcmd": f"-P{NEXT}?",
    "zip ": f"-P{NEXT}",
    "ldap": f"-w{NEXT}",
    "openssl": "(?:-k |pass:)",
    "ssh-keygen": f"-[NP]{NEXT}",
    "gh secret set": f"(?:-b|--body)(?:{NEXT}|=)",
    "htpasswd": r"-\w{0,3}b\w{0,3} (?:\S{1,200}+ )?[\w.@-]{1,80}+ ",
}


def _is_word_of_a_secret(secret: str) -> bool:
    """Whether a word after "the password is" is a secret, and not a state such as "wrong"."""
    return is_literal(secret) and not is_expression(secret) and not _STATE.fullmatch(secret.lower())


def _is_odd_word(secret: str) -> bool:
    return is_odd(secret) and len(secret) >= 6 and not re.search(r"[=(]", secret)


_Rule = tuple[str, str, Callable[[str], bool]]
_PASSWORD = "pass(?:word|phrase|code)"
_OF_WHAT = r"(?: (?:for|of|on|to)(?: [\w@./-]{1,40}+){1,4}?)?"
_BEING = r" (?:is|was|is now|is still|will be|should be|(?:is |was )?(?:set|changed|reset) to):? "

# Matched against the text in lower case. Each begins with a literal, which `re` finds many times sooner than a class.
_IN_ANY_CASE: list[_Rule] = [
    ("password in a URL", r"""://[^\s\0/:@"'\\]{0,200}+:(?P<secret>[^\s\0/"'\\]{1,200})@""", is_literal),
    ("password in a URL", r"://\w{1,80}+:(?!\d*/)(?P<secret>[\w+=]{1,100}+/[\w+/=]{1,100}+)@", is_literal),
    ("password in a URL", r"jdbc:oracle:\w{1,8}:\w{1,80}+/(?P<secret>[^\s\0@]{1,200}+)@", is_literal),
    ("password", rf"auth ?=? ?\({QUOTE}[\w.@-]{{1,80}}+{QUOTE}, ?(?={QUOTE}){value(RUN)}", is_literal),
    ("token in a URL", r"://(?P<secret>[\w-]{16,200}+):?@", looks_generated),
    ("authorization", rf"authorization{IS}(?:{QUOTE})?[a-z]{{3,10}} (?P<secret>{WORD})", looks_random),
    (
        "authorization",
        rf"authorization{IS}(?:{QUOTE})?(?:basic|bearer|token) (?P<secret>[\w+/.~-]{{8,}}+=*)",
        is_literal,
    ),
    ("authorization", rf"authorization{IS}{value(WORD)}", looks_random),
    ("authorization", rf"bearer (?P<secret>{WORD})", looks_random),
    ("cookie", rf"""cookie{IS}(?:{QUOTE})?(?P<secret>[\w.-]{{1,80}}=[^\n\0"'\\…]{{8,}})""", is_literal),
    (
        "password",
        rf"curl{_OPTIONS}(?:-u|--user)(?:{NEXT}|=)?(?:{QUOTE})?[\w.@-]{{1,80}}+:(?P<secret>{RUN})",
        is_literal,
    ),
    ("password", rf"smbclient{_OPTIONS}-u [\w.@/-]{{1,80}}+%(?P<secret>{RUN})", is_literal),
    (
        "password",
        rf"echo (?:{QUOTE})?\w{{1,40}}+:(?P<secret>[^\s\0\"'\\]{{1,200}}+)\S{{0,9}} ?\| ?(?:sudo )?chpasswd",
        is_literal,
    ),
    (
        "password",
        rf"echo (?:-n )?(?:{QUOTE})?(?P<secret>[^\s\0\"'\\|]{{1,200}}+)(?:{QUOTE})? ?\| ?(?:sudo -s|{_OPTIONS}-stdin)",
        is_literal,
    ),
    # netrc, on one line or on several; then Redis and PostgreSQL's files
    (
        "password",
        rf"login [^\s\0\\]{{1,200}}+(?:{BREAK})?[ \t\d→]{{0,40}}+password[ \t]{{1,40}}{value(RUN)}",
        _is_word_of_a_secret,
    ),
    (
        "password",
        rf"machine [^\s\0\\]{{1,200}}+(?:{BREAK})?{GAP}password[ \t]{{1,40}}{value(RUN)}",
        _is_word_of_a_secret,
    ),
    ("password", rf"requirepass {value(RUN)}", _is_word_of_a_secret),
    ("password", rf":5432:[\w*-]{{1,80}}+:[\w*-]{{1,80}}+:(?P<secret>{RUN})", is_literal),
    # SQL
    ("password", rf"identified (?:with \w{{1,40}} )?by (?={QUOTE}){value(RUN)}", is_literal),
    ("password", rf"{_PASSWORD} (?=\\*+'|\\*+\"\w{{1,80}}+\\*+\"){value(RUN)}", _is_word_of_a_secret),
    # Sentences
    (
        "password",
        rf"password(?:(?<=with password)|(?<=use password)) {_SAID}(?:{_SENTENCE_END}| to )",
        _is_word_of_a_secret,
    ),
    ("API key", rf"api key{_OF_WHAT}{_BEING}(?=\w{{12}}){_SAID}{_SENTENCE_END}", _is_word_of_a_secret),
    ("password", rf"{_PASSWORD}{_OF_WHAT}{_BEING}{_SAID}(?(quote)|{_SENTENCE_END})", _is_word_of_a_secret),
    ("password", rf"{_PASSWORD}{_OF_WHAT}(?:{_BEING}| to | |(?<!password): ){_SAID}", _is_odd_word),
    ("token", rf"token{_OF_WHAT}(?:{_BEING}| ){_SAID}", looks_generated),
    ("API key", rf"key{_OF_WHAT}{_BEING}{_SAID}", looks_generated),
    ("API key", rf"api key(?:{_OF_WHAT}{_BEING}|:? ){_SAID}", looks_random),
    ("secret", rf"secret{_OF_WHAT}{_BEING}{_SAID}", looks_random),
]
_AS_WRITTEN: list[_Rule] = [
    ("password", rf"""{program}{_OPTIONS}(?<=[ "']){option}{_ARGUMENT}""", is_literal)
    for program, option in _PASSWORD_OPTIONS.items()
]
_RULES = [
    (kind, re.compile(pattern), accepts, rules is _IN_ANY_CASE)
    for rules in (_IN_ANY_CASE, _AS_WRITTEN)
    for kind, pattern, accepts in rules
]


def placed_values(text: str, lowered: str) -> Iterator[Found]:
    for kind, pattern, accepts, in_any_case in _RULES:
        for match in pattern.finditer(lowered if in_any_case else text):
            start, end = match.span("secret")
            if accepts(text[start:end]):
                yield Found(kind, text[start:end], text[match.start() : start])
