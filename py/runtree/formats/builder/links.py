"""The keys by which a subagent and the call that launched it find each other, in whatever files they are."""

from collections.abc import Iterator

from runtree.formats.builder.content import arguments_of
from runtree.formats.builder.draft import RunDraft
from runtree.formats.builder.items import Prompt, Thread
from runtree.formats.builder.rows import child_of
from runtree.formats.outline import digest
from runtree.formats.values import as_dict, as_text
from runtree.model import Kind, Links, Offer, Run

_TASK_NAMES = ("prompt", "task", "message")


def links_of(run: Run, draft: RunDraft, thread: Thread, home: str) -> Links:
    """A run's link keys. `home` is the id of the file's own thread, within which calls are named."""
    offers = list(_offers(run.source, draft, home))
    links = Links(run.session, run.id, offers, copy_rank=int(thread.copies_until is not None))
    if not (thread.parent or thread.known_as):
        return links
    wants = [_key(run.source, "call", thread.parent, thread.call)] if thread.call else []
    name = thread.known_as or thread.id
    task = next((row.items[0] for row in draft.rows if row.event.id == run.task_event), None)
    if isinstance(task, Prompt):  # several calls may each give one subagent a turn
        wants.append(_turn_key(run.source, name, task.title or task.text))
    wants.append(_key(run.source, "agent", name))
    if thread.parent and isinstance(task, Prompt):
        wants.append(_task_key(run.source, thread.parent, task.title or task.text))
    return links._replace(wants=wants, orphan_of=f"spawn of {name}")


def relatives_in(links: Links, source: str) -> tuple[str | None, str | None, str | None]:
    """Recover a `Thread`'s `parent`, `call` and `known_as` from the keys that its run wants."""
    wanted = dict(key.removeprefix(f"{source}:").split(":", 1) for key in links.wants)
    parent = (wanted.get("task") or wanted.get("call") or "").rpartition(":")[0]
    return parent or None, wanted.get("call", "").removeprefix(f"{parent}:") or None, wanted.get("agent")


def _offers(source: str, draft: RunDraft, home: str) -> Iterator[Offer]:
    for row in draft.rows:
        event = row.event
        if event.kind is not Kind.SPAWN:
            continue
        if call := row.items[0].id:
            yield Offer(_key(source, "call", home, call), event.id)
        arguments = as_dict(arguments_of(row.items))
        task = next(filter(None, (as_text(arguments.get(name)) for name in _TASK_NAMES)), None)
        if child := child_of(row):
            yield Offer(_key(source, "agent", child), event.id)
            if task:
                yield Offer(_turn_key(source, child, task), event.id)
        elif task:
            yield Offer(_task_key(source, home, task), event.id, once=True)


def _task_key(source: str, parent: str, task: str) -> str:
    return _key(source, "task", parent, f"{digest(task.strip()):x}")


def _turn_key(source: str, child: str, task: str) -> str:
    return _key(source, "turn", child, f"{digest(task.strip()):x}")


def _key(*parts: str | None) -> str:
    return ":".join(map(str, parts))
