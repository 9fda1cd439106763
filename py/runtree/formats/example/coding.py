"""A Claude Code session that hunts a time zone bug, with subagents, a failure, a compaction and a rewind."""

from uuid import NAMESPACE_URL, uuid5

from runtree.formats.example.transcript import PROJECT, ScriptedCall, Transcript

MODEL, SMALL_MODEL = "claude-sonnet-4-5", "claude-haiku-4-5"

SCHEDULE = '''def remind_at(visit):
    """The same time of day, one day before the visit."""
    start = visit.starts_at.astimezone(UTC)
    return start - timedelta(hours=24)
'''
QUEUE = "def enqueue(visit):\n    jobs.add(send, at=remind_at(visit))\n"
IN_UTC = "    start = visit.starts_at.astimezone(UTC)\n    return start - timedelta(hours=24)"
IN_LOCAL_TIME = (
    "    start = visit.starts_at.astimezone(visit.clinic.zone)\n    return (start - timedelta(days=1)).astimezone(UTC)"
)
FAILING_TEST = """Exit code 1
FAILED tests/test_schedule.py::test_across_clock_change[Europe/Lisbon]
  assert reminder.hour == 9
  where reminder.hour = 8

1 failed, 46 passed in 28.4s"""
SUMMARY = """Reminders come an hour early when the clocks change between the reminder and the visit.

- `remind_at` in `clinic/schedule.py` subtracts 24 hours in UTC. Commit 7c1e90b introduced that.
- `test_across_clock_change` reproduces it.
- Still to do: subtract a day in the clinic's zone, then run the whole suite."""


def files(day: int, start: float) -> dict[str, bytes]:
    main = Transcript(str(uuid5(NAMESPACE_URL, f"example/{day}")), MODEL, start)
    _ask_why(main)
    _find_the_cause(main)
    before_the_rewind = main.head
    _try_a_shortcut(main)
    main.head = before_the_rewind
    _repair_the_queue(main)
    main.records.append({"type": "custom-title", "customTitle": "Example: reminders arrive an hour early"})
    return main.files()


def _ask_why(main: Transcript) -> None:
    main.prompt("Why did Sunday's reminders go out early?")
    log = "08:00:02 sent visit=4411 due=09:00 zone=Europe/Lisbon\n08:30:01 sent visit=4418 due=09:30 zone=Europe/Lisbon"
    main.reply(
        "I'll compare the send log with the schedule.",
        _bash("grep sent logs/reminders.log | tail -n 400", log, 0.6, tokens=31_000),
        _read("clinic/schedule.py", SCHEDULE),
    )
    main.reply(
        "Every early reminder was **exactly one hour** early, and the clocks changed that night.\n\n"
        "| Zone | Sent | Early |\n| --- | --- | --- |\n| Europe/Lisbon | 212 | 212 |\n| Africa/Accra | 188 | 0 |",
        seconds=8,
        thinking="Accra has no daylight saving, and none of its reminders moved.",
    )


def _find_the_cause(main: Transcript) -> None:
    main.prompt("Find the cause and fix it", after=95)
    tracer, tester = _trace_the_code(main, after=9), _reproduce(main, after=9.3)
    main.reply(
        "One agent can trace the code while another reproduces the bug.",
        tracer,
        tester,
        _read("tests/test_schedule.py", "def test_a_day_before(visit):\n    assert remind_at(visit).hour == 9", 12_000),
        seconds=9,
        thinking="Neither job needs the other's answer, so they can run side by side.",
    )
    commit = "7c1e90b Store all times in UTC\n 41 files changed, 2210 insertions(+), 1984 deletions(-)"
    main.reply("Both point to one commit. I'll read it whole.", _bash("git show 7c1e90b", commit, 0.4, tokens=104_000))
    main.compact(SUMMARY, tokens_after=19_000)
    main.reply(
        "A day is not always 24 hours long.", _edit("clinic/schedule.py", SCHEDULE, IN_UTC, IN_LOCAL_TIME), seconds=10
    )
    main.reply("Now the whole suite.", _bash("pytest", "318 passed in 21.2s", 22), seconds=3)
    main.reply(
        "Fixed. `remind_at` took 24 hours off in UTC; it now takes one day off in the clinic's own zone.\n\n"
        "Reminders that are **already queued** still have the old times.",
        seconds=9,
    )


def _trace_the_code(parent: Transcript, after: float) -> ScriptedCall:
    agent = parent.subagent("Trace how a visit's time becomes a reminder's time.", SMALL_MODEL, after)
    uses = "clinic/schedule.py:14\nclinic/queue.py:52\nclinic/sms.py:31"
    agent.reply("First, every conversion.", ScriptedCall("Grep", {"pattern": "astimezone"}, uses, 0.3), seconds=4)
    agent.reply(
        "Three places to read.",
        _read("clinic/schedule.py", SCHEDULE),
        _read("clinic/queue.py", QUEUE, 9_000),
        _read("clinic/sms.py", "def send(visit):\n    gateway.text(visit.patient.phone, wording(visit))", 6_000),
        seconds=12,
    )
    agent.reply("Only `remind_at` does arithmetic on the time, and it does it in UTC.", seconds=21)
    return agent.as_call("Explore", "Trace the reminder's time")


def _reproduce(parent: Transcript, after: float) -> ScriptedCall:
    agent = parent.subagent("Reproduce the early reminder across a clock change.", MODEL, after)
    test = _bash("pytest tests/test_schedule.py --zones all", FAILING_TEST, 29, failed=True)
    agent.reply("I'll run the schedule tests in every zone.", test, seconds=4)
    agent.reply("It fails for Lisbon. When did that begin?", _bisect(agent, after=6), seconds=6)
    agent.reply("`test_across_clock_change` reproduces it, and has failed since commit 7c1e90b.", seconds=8)
    return agent.as_call("general-purpose", "Reproduce the early reminder")


def _bisect(parent: Transcript, after: float) -> ScriptedCall:
    agent = parent.subagent("Find the commit that broke test_across_clock_change.", SMALL_MODEL, after)
    bisect = _bash("git bisect run pytest -k clock_change", "7c1e90b is the first bad commit", 44, tokens=7_000)
    agent.reply("Bisecting from the last release.", bisect, seconds=4)
    agent.reply("Commit 7c1e90b, “Store all times in UTC”.", seconds=3)
    return agent.as_call("general-purpose", "Find the first bad commit")


def _try_a_shortcut(main: Transcript) -> None:
    main.prompt("Add an hour to everything in the queue", after=140)
    refusal = "Exit code 1\nRefused: 188 of these reminders would be sent at the wrong time."
    main.reply("Shifting the queue.", _bash("clinic queue shift --hours 1", refusal, 4, failed=True))
    main.fail("API Error: 529 The service is overloaded.")


def _repair_the_queue(main: Transcript) -> None:
    main.prompt("Recompute the queued reminders instead", after=50)
    requeue = "def requeue():\n    for visit in upcoming():\n        jobs.move(visit, to=remind_at(visit))\n\n\n"
    edit = _edit("clinic/queue.py", QUEUE, "def enqueue(visit):", f"{requeue}def enqueue(visit):")
    main.reply("Each one can be worked out again from its visit.", edit, seconds=11)
    main.reply("Running it once.", _bash("clinic queue requeue", "1,204 checked, 97 moved", 7), seconds=3)
    main.reply("Done. Of 1,204 queued reminders, 97 crossed a clock change and were moved.")


def _bash(command: str, output: str, seconds: float, failed: bool = False, tokens: int = 900) -> ScriptedCall:
    return ScriptedCall("Bash", {"command": command}, output, seconds, failed, tokens)


def _read(path: str, text: str, tokens: int = 2_400) -> ScriptedCall:
    return ScriptedCall("Read", {"file_path": f"{PROJECT}/{path}"}, text, 0.05, tokens=tokens)


def _edit(path: str, original: str, old: str, new: str) -> ScriptedCall:
    arguments = {"file_path": f"{PROJECT}/{path}", "old_string": old, "new_string": new}
    return ScriptedCall("Edit", arguments, "The file was updated.", original=original)
