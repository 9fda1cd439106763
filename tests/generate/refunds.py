"""Invented runs of one task, with the variations that an agent's author meets."""

from tests.generate import webbrain

TASK = "Refund order A1"
LOOKUP, POLICY = ("lookup", {"order": "A1"}), ("policy", {"topic": "refunds"})
REFUND, OVERPAY = ("refund", {"order": "A1", "amount": 40}), ("refund", {"order": "A1", "amount": 400})
USUAL = [LOOKUP, POLICY, REFUND]
SKIPPING, LOOPING, OVERPAYING = [LOOKUP, REFUND], [*[LOOKUP] * 4, POLICY, REFUND], [LOOKUP, POLICY, OVERPAY]
TWELVE = [USUAL, SKIPPING, USUAL, USUAL, LOOPING, USUAL, SKIPPING, USUAL, OVERPAYING, USUAL, SKIPPING, USUAL]


def run(name, calls, *, session=None, cost=0.01, **fields):
    """Each call is a step: a tool and its arguments, and then False if it fails. None is a step that only talks."""
    events = []
    for step, call in enumerate([*calls, None], 1):
        events += webbrain.call(step, None if call else "Done", cost=cost)
        events += [webbrain.tool(call[0], step, *call[1:])] if call else []
    return webbrain.run(name, session or f"session-{name}", events=events, **{"userMessage": TASK} | fields)


def twelve(started=webbrain.START):
    """Runs r0 to r11, an hour apart. The last six are by another model."""
    return [
        run(f"r{at}", calls, started=started + at * 3_600_000, model="new" if at >= 6 else "old")
        for at, calls in enumerate(TWELVE)
    ]
