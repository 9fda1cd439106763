"""ATIF files as runs: one for each trajectory, embedded ones included."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from runtree.formats import carried
from runtree.formats.atif import extras, harbor
from runtree.formats.atif.content import CONTINUATION, HEADER, Data, notes_content
from runtree.formats.atif.events import entry_of, further_calls, references_in, usage_of
from runtree.formats.atif.links import embedded_key, offered_keys, wanted_keys
from runtree.formats.builder import Entry, Note, Thread
from runtree.formats.builder.draft import RunDraft, Written
from runtree.formats.builder.history import History
from runtree.formats.builder.runs import Rules, record
from runtree.formats.meanings import COMMON_TOOLS
from runtree.formats.outline import digest, one_line
from runtree.formats.source import InputError, Line, Source
from runtree.formats.values import as_dict, as_id, as_list, as_record, as_text, as_time, unreadable
from runtree.model import Event, Flag, Kind, Links, Offer, Recording, Run, Totals

NAME = "atif"
SPEAKERS = ("system", "user", "agent")
METRICS = ("prompt_tokens", "completion_tokens", "cached_tokens", "cost_usd")


class _Parent(NamedTuple):
    run: Run
    spawns: dict[str | None, str]  # its events, by the id of the trajectory that each launched


def recognises(source: Source) -> bool:
    return any(as_text(file.get("schema_version")).startswith("ATIF-") for file in source.opening)


def read(source: Source) -> Iterator[Recording]:
    for file in source.objects():
        version = as_text(file.get("schema_version"))
        if not version.startswith("ATIF-v1."):
            raise InputError(f"its version is {one_line(version)!r}, and only ATIF-v1 can be read")
        waiting: list[tuple[object, _Parent | None]] = [(file, None)]
        while waiting:
            trajectory, parent = waiting.pop()
            if not isinstance(trajectory, dict):
                source.problems.append("an embedded trajectory is not an object, and was left out")
                continue
            if extras.ours(trajectory).get("container") is not True:
                trajectory = harbor.with_sidechains_embedded(trajectory)
                recording, parent = _recording(trajectory, parent, source)
                yield recording
            waiting += [(child, parent) for child in reversed(as_list(trajectory.get("subagent_trajectories")))]


def _recording(trajectory: Data, parent: _Parent | None, source: Source) -> tuple[Recording, _Parent]:
    header = {name: value for name, value in trajectory.items() if name not in ("steps", "subagent_trajectories")}
    steps = [step for step in as_list(trajectory.get("steps")) if isinstance(step, dict)]
    records = [as_record(each) for each in (header, *steps)]
    run = _run(header, steps, records, parent)
    source.problems += [f"trajectory {one_line(run.id or '')}: {fault}" for fault in _faults(trajectory)]

    # The header is left out, because its totals change as the run grows.
    marks = [digest([position, step]) for position, step in enumerate(steps)]
    marks += [digest(header[name]) for name in ("agent", "continued_trajectory_ref") if header.get(name)]
    embedded = as_list(trajectory.get("subagent_trajectories"))
    marks += [digest(["embeds", as_dict(child).get("trajectory_id")]) for child in embedded]
    if extras.ours(header):
        try:
            recording = extras.restored(run, [header, *steps], parent.spawns if parent else {})
        except ValueError as error:
            source.problems.append(f"trajectory {one_line(run.id or '')}: {carried.ALTERED}: {error}")
        else:
            recording.records, recording.marks = records, marks
            return recording, _Parent(recording.run, extras.spawns_in(steps))

    recording = _outline(header, steps, run)
    recording.records, recording.marks = records, marks
    references = [each for position, step in enumerate(steps, 1) for each in references_in(step, position)]
    if sequel := as_text(header.get("continued_trajectory_ref")):
        references.append(({"trajectory_path": sequel}, CONTINUATION))
        _add_continuation(recording, sequel)
    _state_totals(
        run, trajectory, recording.events, has_relatives=bool(references or trajectory.get("subagent_trajectories"))
    )
    family = _Parent(run, {as_id(reference.get("trajectory_id")): event for reference, event in references})
    run.links = _links(family, trajectory, references, parent, source.path)
    return recording, family


def _run(header: Data, steps: list[Data], records: list[bytes], parent: _Parent | None) -> Run:
    agent, trajectory_id = as_dict(header.get("agent")), as_id(header.get("trajectory_id"))
    session = as_id(header.get("session_id"))
    if session is None and parent and not extras.ours(header):
        session = parent.run.session
    run_id = trajectory_id or hashlib.sha256(b"\n".join(records)).hexdigest()[:16]
    # A hash of all the content changes as the file grows; its session and its beginning do not.
    lasting = trajectory_id or (digest([agent, steps[:1]]) if session else run_id)
    return Run(
        NAME,
        f"{NAME}:{as_record([session, lasting]).decode()}",
        run_id,
        session,
        agent=as_text(agent.get("name")) if parent else "",
        model=as_text(agent.get("model_name")),
        thread=run_id,
    )


def _faults(trajectory: Data) -> Iterator[str]:
    if not isinstance(trajectory.get("steps"), list):
        yield "there is no list of steps"
    for number, step in enumerate(as_list(trajectory.get("steps")), 1):
        if isinstance(step, dict):
            for fault in unreadable(step, times=["timestamp"]) + unreadable(as_dict(step.get("metrics")), METRICS):
                yield f"step {number}: {fault}"
            if step.get("source") not in SPEAKERS:
                yield f"step {number}: its source is none of {', '.join(SPEAKERS)}, so it counts as no call"
        else:
            yield f"step {number} is not an object, and was left out"


def _outline(header: Data, steps: list[Data], run: Run) -> Recording:
    """A trajectory's recording, without its records, marks and links."""
    agent = as_dict(header.get("agent"))
    notes = notes_content(header)
    entries = [Entry([Note(id=HEADER, name=HEADER, blocks=notes, kind=Kind.NOTE if notes else Kind.MARK)], id=HEADER)]
    for position, step in enumerate(steps, 1):
        entries.append(entry_of(step, position, entries[-1].id or "", agent))
    # Faults are named by step, and the records are the caller's.
    written = [Written(Line(number, 0, b"", {}), entry, as_time(entry.time)) for number, entry in enumerate(entries)]
    run.started_at = min((each.time for each in written if each.time and not each.entry.is_copy), default=None)
    declared = run.model
    draft = RunDraft(written, "", declared)
    recording = record(run, draft, Thread("", agent=run.agent, is_complete=True), Rules(COMMON_TOOLS), False, [])
    History().join(draft, run)
    run.model, run.branch_point = declared or run.model, None
    recording.events[0].preview = one_line(as_text(agent.get("name")))
    return recording


def _add_continuation(recording: Recording, sequel: str) -> None:
    """Append a note that the trajectory continues in another file, as its header says."""
    ending = Event(CONTINUATION, Kind.NOTE, CONTINUATION, one_line(f"Continues in {sequel}"), records=(0,))
    ending.history_parent = recording.events[-1].id
    recording.events.append(ending)
    recording.texts.append("")
    recording.contents = [*(recording.contents or ()), []]


def _state_totals(run: Run, trajectory: Data, events: list[Event], has_relatives: bool) -> None:
    """Set the totals that the events do not tell.

    Final metrics may cover other trajectories too, so they serve only one that stands alone.
    """
    own = [event for event in events if not event.flags & Flag.COPIED]
    totals = Totals.of(own)
    further = sum(further_calls(as_dict(step)) for step in as_list(trajectory.get("steps")))
    alone = len(own) == len(events) and not has_relatives
    metrics = as_dict(trajectory.get("final_metrics"))
    final = usage_of(metrics, as_dict(trajectory.get("agent")), "total_") if alone and totals.tokens is None else None
    if final and final.tokens:
        unpriced = totals.unpriced_calls if final.cost is None else 0
        totals = totals.with_usage(final)._replace(unmetered_calls=0, unpriced_calls=unpriced)
    elif not further:
        return
    run.totals, run.totals_stated = totals._replace(model_calls=totals.model_calls + further), True


def _links(
    family: _Parent, trajectory: Data, references: list[tuple[Data, str]], parent: _Parent | None, path: str
) -> Links:
    run, own_id = family.run, as_id(trajectory.get("trajectory_id"))
    offers = [
        Offer(key, event) for reference, event in references for key in offered_keys(reference, path, run.session)
    ]
    for child in as_list(trajectory.get("subagent_trajectories")):
        child_id = as_id(as_dict(child).get("trajectory_id"))
        offers.append(Offer(embedded_key(run.identity, child_id), family.spawns.get(child_id) if child_id else None))
    if parent is None:
        return Links(run.session, run.id, offers, wanted_keys(path, run.session, own_id))
    wants = [embedded_key(parent.run.identity, own_id)]
    if harbor.is_sidechain(own_id):  # it may have been launched by another, which lies beside it
        wants = offered_keys({"trajectory_id": own_id}, path, run.session) + wants
    orphan_of = f"the trajectory that embeds {run.id}"
    return Links(run.session, run.id, offers, wants, orphan_of, completed_by="the trajectory that embeds it")
