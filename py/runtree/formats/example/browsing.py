"""A WebBrain session: two attempts at one task that part ways, a child run, a screenshot and an orphan."""

import struct
import zlib
from base64 import b64encode
from typing import Any, NamedTuple

from runtree.formats.values import as_record
from runtree.formats.webbrain.reader import SCHEMA

Data = dict[str, Any]


class BrowserStep(NamedTuple):
    said: str
    tool: str
    arguments: Data
    error: str = ""
    seen: str = ""


TASK = "Renew my library books"
LOANS = "Tide Tables for Beginners, due Friday\nA Field Guide to Moss, due Friday"
COVERED = BrowserStep(
    "Renewing both.", "click", {"text": "Renew all"}, error="The button is covered by a survey dialog"
)
OPENING = [
    BrowserStep("I'll open your loans.", "navigate", {"url": "https://library.example/loans"}),
    BrowserStep("Reading the list.", "read_page", {}, seen=LOANS),
    COVERED,
]
STUCK = [*OPENING, *[COVERED._replace(said="Trying the button again.")] * 3]
RECOVERED = [
    *OPENING,
    BrowserStep("A survey is in the way. I'll close it.", "click", {"text": "No thanks"}),
    COVERED._replace(error="", seen="2 loans renewed for three weeks"),
]
CALENDAR = [
    BrowserStep("Opening the calendar.", "navigate", {"url": "https://calendar.example/new"}),
    BrowserStep("Adding the day.", "type_text", {"field": "Title", "text": "Return library books"}),
]
HOLD = [BrowserStep("Checking your holds.", "read_page", {}, seen="The Slow Ferry: ready to collect")]


def files(day: int, start: float) -> dict[str, bytes]:
    session = f"conv_example_{day}"

    def run(number: int, task: str, steps: list[BrowserStep], answer: str | None, **fields: object) -> Data:
        started = start + number * 150_000
        events = _events(steps, started, answer)
        record = {
            "runId": f"run_example_{day}_{number}",
            "conversationId": session,
            "startedAt": started,
            "endedAt": events[-1]["ts"],
            "status": "done" if answer else "loop_stopped",
            "model": "demo-large" if answer else "demo-small",
            "tabUrl": "https://library.example/",
            "userMessage": task,
            "finalContent": answer,
        }
        return {"run": record | fields, "events": events}

    renewed = run(2, TASK, RECOVERED, "Both books are renewed for three more weeks.")
    runs = [
        run(1, TASK, STUCK, None),
        renewed,
        run(3, "Put the due date in my calendar", CALENDAR, "It is there.", parentRunId=renewed["run"]["runId"]),
        run(4, "Replay: check my holds", HOLD, "One book is ready to collect.", parentRunId="run_never_exported"),
    ]
    bundle = {"schema": SCHEMA, "session": {"sessionId": session}, "runs": runs}
    return {f"webbrain-session-{session}.json": as_record(bundle)}


def _events(steps: list[BrowserStep], time: float, answer: str | None) -> list[Data]:
    events: list[Data] = []

    def add(kind: str, latency: int, **data: object) -> None:
        ended = (events[-1]["ts"] if events else time) + latency + 20
        events.append(
            {"seq": len(events) + 1, "ts": ended, "kind": kind, "data": {**data, "latencyMs": latency or None}}
        )

    def respond(number: int, said: str) -> None:
        prompt, output = 3_100 + 420 * number, 30 + len(said)
        usage = {"prompt_tokens": prompt, "completion_tokens": output, "cost": round((prompt + 4 * output) / 1e6, 6)}
        add("llm_response", 700 + 35 * len(said), step=number, content=said, usage=usage)

    for number, step in enumerate(steps, 1):
        respond(number, step.said)
        result = {"success": False, "error": step.error} if step.error else {"success": True, "text": step.seen}
        add("tool", 240 + 70 * len(step.tool), step=number, name=step.tool, args=step.arguments, result=result)
        if step is COVERED:
            add("screenshot", 0, caption="A dialog covers the list of loans", screenshot_base64=_screenshot())
    if answer:
        respond(len(steps) + 1, answer)
    else:
        add("error", 0, phase="loop", message="Stopped: the same click failed four times")
    return events


def _screenshot() -> str:
    """A page behind a dialog, drawn in rectangles. It is a PNG because the tab shows no SVG from a trace."""
    width, height = 480, 270
    rectangles = [
        ("aab0ba", 0, 0, width, height),
        ("27405f", 0, 0, width, 34),
        ("aab0ba", 18, 12, 90, 10),
        *[("bcc1ca", 18, top, 444, 52) for top in (52, 114)],
        *[("7b8492", 30, top, 36, 36) for top in (60, 122)],
        *[("7b8492", 78, top, 170, 8) for top in (66, 128)],
        ("3d6a55", 250, 184, 110, 28),
        ("ffffff", 120, 78, 250, 146),
        ("1f2937", 140, 98, 150, 12),
        *[("c9ced6", 140, top, length, 7) for top, length in ((126, 210), (141, 196), (156, 120))],
        ("e5e7eb", 190, 182, 74, 26),
        ("2563eb", 274, 182, 76, 26),
    ]
    rows = [bytearray(width * 3) for _ in range(height)]
    for colour, left, top, across, down in rectangles:
        for row in rows[top : top + down]:
            row[left * 3 : (left + across) * 3] = bytes.fromhex(colour) * across
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows)),
        b"IEND",
    )
    body = b"".join(struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks)
    return "data:image/png;base64," + b64encode(b"\x89PNG\r\n\x1a\n" + body).decode()
