"""Stars, tags, names and notes as the tab shows them."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from runtree.analysis.family import Place
from runtree.analysis.sessions import original_session_title
from runtree.model import Event, Run
from runtree.model.annotation import About, Annotation, StoredAnnotation
from runtree.views.address import Address
from runtree.views.common import names
from runtree.views.common.figures import counted
from runtree.views.detail.subject import RunOrSession
from runtree.views.rendering import render


class ListedNote(NamedTuple):
    where: str  # empty for that of the subject itself
    text: str
    href: Address | None = None


def of_subject(subject: RunOrSession) -> Annotation:
    return subject.run.annotations.own if subject.run else subject.family.runs[0].annotations.session


def original_title(subject: RunOrSession) -> str:
    runs = subject.family.runs
    return (not subject.run and original_session_title(runs)) or names.original_title(runs[0])


def notes_in(subject: RunOrSession) -> list[ListedNote]:
    """The notes to list: the subject's own, those on the runs and events in it, and last that of a run's session."""
    notes = [ListedNote("", of_subject(subject).note)]
    for run in subject.family.runs:
        is_subject = subject.run is not None and run.key == subject.run.key
        if run.annotations.own.note and not is_subject:
            notes.append(ListedNote(names.run_title(run), run.annotations.own.note, subject.hrefs.run(run)))
        if run.annotations.events:
            notes += _on_events(subject, run, "" if is_subject else names.run_title(run))
    if subject.run:
        notes.append(ListedNote("Session", subject.run.annotations.session.note, subject.hrefs.session(subject.group)))
    return [note for note in notes if note.text]


def editor(about: About, title: str, annotation: Annotation, tags_in_use: Sequence[str]) -> Markup:
    """Draws the editor. `title` is what its subject is called without a name of the user's."""
    others = [tag for tag in tags_in_use if tag not in annotation.tags]
    return render("annotations/editor.html", about=about, title=title, annotation=annotation, others=others)


def loss(entries: Sequence[StoredAnnotation]) -> str:
    """Says which notes, stars, tags and names a deletion takes with it. Empty if none."""
    going = [entry.annotation for entry in entries]
    counts = {
        "note": sum(bool(each.note) for each in going),
        "star": sum(each.is_starred for each in going),
        "tag": sum(len(each.tags) for each in going),
        "name": sum(bool(each.name) for each in going),
    }
    parts = [counted(count, noun) for noun, count in counts.items() if count]
    if not parts:
        return ""
    listed = " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
    return f"What you wrote goes too: {listed}. Only a backup brings that back."


def _on_events(subject: RunOrSession, run: Run, title: str) -> list[ListedNote]:
    """The notes on a run's events, in their order. One whose event is not in the outline comes last."""
    texts, outline = run.annotations.events, subject.family.outlines.get(run.key)
    events: dict[str, Event | None] = {event.id: event for event in outline or () if event.id in texts}
    events |= {event_id: None for event_id in texts if event_id not in events}
    missing = "An event" if outline is None or subject.is_opening else "An event that is gone"
    return [
        ListedNote(
            " › ".join(filter(None, (title, names.event_in_step(event) if event else missing))),
            texts[event_id],
            subject.hrefs.place(Place(run.key, event_id)),
        )
        for event_id, event in events.items()
    ]
