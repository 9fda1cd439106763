"""The pairing code that a person sees, and the token that a tab gets for it.

They differ because a code passes through terminals, clipboards and addresses, which keep what they see. Both are read
from disk at every use, so revoking them takes effect in a companion that is running.
"""

import hmac
import json
import secrets
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from runtree.companion import private

CODE_SECONDS = 15 * 60  # after its first use: time to pair a second browser


def _secret() -> str:
    return secrets.token_hex(16)


def same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


@dataclass(frozen=True)
class _Secrets:
    token: str = field(default_factory=_secret)
    code: str = field(default_factory=_secret)
    used_at: float | None = None

    @property
    def is_code_spent(self) -> bool:
        return self.used_at is not None and time.time() > self.used_at + CODE_SECONDS


class Pairing:
    def __init__(self, data: Path) -> None:
        self._file = data / "companion" / "pairing.json"

    def token(self) -> str:
        return self._load().token

    def code(self) -> str:
        """A pairing code that can still be used. Its time limit starts anew."""
        kept = self._load()
        return self._save(replace(kept, code=_secret() if kept.is_code_spent else kept.code, used_at=None)).code

    def exchange(self, code: str) -> str | None:
        """The token, if the code is good."""
        kept = self._load()
        if kept.is_code_spent or not same(code, kept.code):
            return None
        return self._save(replace(kept, used_at=kept.used_at or time.time())).token

    def revoke(self) -> None:
        self._save(_Secrets())

    def _load(self) -> _Secrets:
        try:
            return _Secrets(**json.loads(self._file.read_bytes()))
        except FileNotFoundError:
            return self._save(_Secrets())
        except (ValueError, TypeError) as error:
            raise OSError(f"{self._file}: it is damaged; `runtree serve --revoke` makes a new one") from error

    def _save(self, kept: _Secrets) -> _Secrets:
        private.write(self._file, json.dumps(asdict(kept)).encode())
        return kept
