"""Fast JSON through msgspec, with the same results as the standard `json`.

What msgspec refuses, such as a lone surrogate, NaN or a broken line, goes to `json`, whose errors are reported.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from runtree.model.codec import to_json

_decode: Callable[[bytes | str], Any] | None = None
_encode: Callable[[object], bytes] | None = None
_encode_anything = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=to_json).encode


def quicken() -> None:
    """Switch to msgspec. The worker calls this once it has loaded it, because a snapshot cannot hold native code."""
    global _decode, _encode
    from msgspec.json import Decoder, Encoder

    _decode, _encode = Decoder().decode, Encoder().encode


def loads(text: bytes | str) -> Any:
    if _decode:
        try:
            return _decode(text)
        except ValueError:
            pass
    return json.loads(text)


def dumps(value: object) -> bytes:
    """Encode a value as compact JSON. The spelling may vary, so do not use it for digests. Floats must be finite."""
    if _encode:
        try:
            return _encode(value)
        except ValueError:
            pass
    return _encode_anything(value).encode()


with suppress(ModuleNotFoundError):
    quicken()
