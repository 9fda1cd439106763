from collections.abc import Callable
from typing import Any


def start(host: Any) -> Callable[[Any], None]:
    return lambda message: host.scope.postMessage(message)
