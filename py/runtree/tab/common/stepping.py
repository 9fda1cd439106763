"""Moving the focus through a list with the arrows."""

from typing import Any


def step_focus(container: Any, event: Any, selector: str) -> None:
    """Moves the focus among the elements that the selector matches, for an arrow, Home or End.

    It counts from the element that has the focus, or from the last match before that.
    """
    steps = {"ArrowDown": 1, "ArrowUp": -1}
    if event.altKey or event.key not in (*steps, "Home", "End"):
        return
    stops = list(container.querySelectorAll(selector))
    if not stops:
        return
    target = event.target
    passed = sum(not target.compareDocumentPosition(stop) & target.DOCUMENT_POSITION_FOLLOWING for stop in stops)
    at = {"Home": 0, "End": len(stops) - 1}.get(event.key, passed - 1 + steps.get(event.key, 0))
    event.preventDefault()
    stops[min(max(at, 0), len(stops) - 1)].focus()
