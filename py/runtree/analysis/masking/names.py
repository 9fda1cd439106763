"""Whether a name, such as `DB_PASSWORD` or `clientSecret`, is that of a credential."""

import re
from functools import lru_cache
from typing import NamedTuple

# Every such name holds one of these.
STEMS = ("pass", "pw", "secret", "token", "key", "credential", "auth", "salt", "pepper", "sig", "_pat", "psk")

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PASSWORD = re.compile(r".*pass(?:word|wd|phrase|code)|(?:db|ssh|store|key|require|root|admin|user)?(?:pass|pwd?)|psk")
_KEY = re.compile(
    r"(?:api|access|secret|private|account|encryption|encrypt|decryption|signing|master|licen[cs]e|app|application|auth"
    r"|client|consumer|deploy|hmac|jwt|aes|shared|preshared|subscription|service|role|admin|webhook)key"
)
_OTHER_SECRETS = re.compile(r"credentials?|auth|salt|pepper|sig|signature|pat")
# The words that may follow a credential's name without changing what it holds.
_VARIANT = re.compile(r"base|b|hex|value|str|string|raw|plain|text|old|new|prod|production|staging|dev|test|confirm\w*")
# A name with one of these words holds something about a credential, or another sort of key or token.
_ABOUT = re.compile(
    r"file|path|dir|ur[il]|endpoint|host|id|arn|name|ref|env|var|type|kind|mode|method|provider|format|header|field"
    r"|prefix|suffix|label|prompt|hint|error|message|pattern|regex|re|policy|length|len|size|count|limit|budget|usage"
    r"|min|max|ttl|timeout|expir\w+|at|enabled|required|stdin|command|cmd|helper|algorithm|source|store|backend|sock"
)
_OTHER_SORT = re.compile(
    r"public|pub|publishable|cache|primary|foreign|sort|partition|idempotency|storage|max|min|num|next|prev|page|eos"
    r"|bos|pad|unk|sep|cls|mask|stop|start|end|first|last|cancel|cancellation|continuation|has|is|use|show|no|ask"
)


class Name(NamedTuple):
    kind: str
    is_sure: bool  # otherwise only a value that looks random counts


def words_in(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


@lru_cache(maxsize=1024)
def judged(name: str) -> Name | None:
    """What kind of credential a name stands for, if any.

    The last word that speaks of a credential decides, with the words on either side of it.
    """
    words = words_in(name)
    for at in reversed(range(len(words))):
        before = words[at - 1] if at else ""
        after = words[at + 1 :]
        if found := _of_word(before, words[at], is_variable=name.isupper()):
            if _OTHER_SORT.fullmatch(before) or any(map(_ABOUT.fullmatch, after)):
                return None
            is_last = name.isupper() or all(map(_VARIANT.fullmatch, after))
            return Name(found.kind, found.is_sure and is_last)
    return None


def _of_word(before: str, word: str, *, is_variable: bool) -> Name | None:
    if _PASSWORD.fullmatch(word):
        return Name("password", True)
    if _KEY.fullmatch(word) or (word == "key" and _KEY.fullmatch(before + word)):
        return Name("API key", True)
    if word.endswith("secret"):
        return Name("secret", True)
    if word.endswith("token"):
        return Name("token", True)
    if word == "key":
        return Name("API key", False)
    if _OTHER_SECRETS.fullmatch(word):
        return Name("secret", False) if is_variable or word not in ("signature", "pat") else None
    return None
