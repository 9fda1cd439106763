from typing import Any


async def start(window: Any) -> None:
    window.document.documentElement.dataset.state = "ready"
