"""Starring, naming, tagging and writing notes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from runtree.analysis.annotations import tags_in
from runtree.model.annotation import About, Anchor, Annotation
from runtree.store.annotations.writing import anchor_at, revise
from runtree.tab.detail.selection import Selection
from runtree.tab.feature import Feature, Shortcut
from runtree.tab.state import State
from runtree.views import annotations
from runtree.views.common import names, previews
from runtree.views.detail.subject import RunOrSession, find_event
from runtree.views.rendering import render

NOTHING_SELECTED = "Select a session or a run first."


class Annotating(Feature):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._selection = state.use(Selection)
        self._edited: tuple[Anchor, Annotation] | None = None  # as it was when the editor opened
        self._warned_of: Annotation | None = None  # the draft that one more Escape discards
        self.page.handle(
            {
                "star": lambda *_: self.star(),
                "annotate": lambda button, _: self.edit(button.dataset.field),
                "annotate-event": lambda *_: self.write_note(),
                "add-tag": self._add_tag,
                "annotation-key": self._key,
                "save-annotation": lambda *_: self._save(),
            }
        )
        self.page.on(self.page["dialog"], "cancel", "leave-annotation", self._warn_of_loss)

    def shortcuts(self) -> Mapping[str, Shortcut]:
        return {
            "s": Shortcut("Star this run or session", self.star),
            "r": Shortcut("Rename or tag it", lambda: self.edit("name")),
            "a": Shortcut("Add a note to the selected event, run or session", self.write_note),
        }

    async def star(self) -> None:
        if subject := self._subject():
            before = annotations.of_subject(subject)
            after = replace(before, is_starred=not before.is_starred)
            await revise(self.state.database, await self._anchor(subject), before, after)
            await self.state.wrote()

    async def edit(self, field: str) -> None:
        """Opens the editor of the selected run or session, at its "name", "tags" or "note"."""
        if subject := self._subject():
            title = annotations.original_title(subject)
            self._open(await self._anchor(subject), annotations.of_subject(subject), title, field)

    async def write_note(self) -> None:
        """Opens the note of the selected event, or else that of the run or session."""
        subject = self._selection.subject
        place = subject and subject.selection
        run = subject.family.by_key.get(place.run) if subject and place else None
        event = place and run and find_event(await self.state.outlines.of(run), place.event)
        if not (run and event):
            await self.edit("note")
            return
        title = " · ".join(filter(None, (names.event_in_step(event), previews.telling(event, run))))
        anchor = await anchor_at(self.state.database, About.EVENT, run, event.id)
        self._open(anchor, Annotation(note=run.annotations.events.get(event.id, "")), title, "note")

    def _subject(self) -> RunOrSession | None:
        if self._selection.subject is None:
            self.page.tell(NOTHING_SELECTED)
        return self._selection.subject

    async def _anchor(self, subject: RunOrSession) -> Anchor:
        return await anchor_at(self.state.database, About(subject.noun), subject.run or subject.family.runs[0])

    def _open(self, anchor: Anchor, annotation: Annotation, title: str, field: str) -> None:
        self._edited, self._warned_of = (anchor, annotation), None
        self.page.show_dialog(annotations.editor(anchor.about, title, annotation, self.state.stored.notebook.tags))
        element = self.page[f"annotation-{field}"]
        element.focus()
        element.setSelectionRange(-1, -1)  # the end

    def _add_tag(self, button: Any, _: Any) -> None:
        field = self.page["annotation-tags"]
        field.value = f"{field.value.strip()} {button.dataset.tag} ".lstrip()
        field.focus()
        button.remove()

    def _key(self, _: Any, event: Any) -> None:
        is_enter = event.key == "Enter" and not event.isComposing
        if is_enter and (event.ctrlKey or event.metaKey or event.target.tagName == "INPUT"):
            event.preventDefault()
            self.page.attempt(self._save())

    def _draft(self, anchor: Anchor, before: Annotation) -> Annotation:
        """What the editor holds."""
        draft = replace(before, note=self.page["annotation-note"].value.strip())
        if anchor.about is About.EVENT:
            return draft
        name, tags = self.page["annotation-name"].value, self.page["annotation-tags"].value
        return replace(draft, name=" ".join(name.split()), tags=tags_in(tags))

    def _warn_of_loss(self, _: Any, event: Any) -> None:
        """Keeps the editor open at the first Escape, if it holds unsaved text."""
        if not (self._edited and self.page["annotation-note"]):
            return
        draft = self._draft(*self._edited)
        if draft not in (self._edited[1], self._warned_of):
            event.preventDefault()
            self._warned_of = draft
            self.page.replace("annotation-hint", render("annotations/unsaved.html"))

    async def _save(self) -> None:
        """Stores what the editor holds, and only then closes it."""
        page = self.page
        if self._edited is None:
            return
        anchor, before = self._edited
        after = self._draft(anchor, before)
        stored = await revise(self.state.database, anchor, before, after)
        self._edited = None
        page.close_dialog()
        if (stored.name, stored.note) != (after.name, after.note):
            page.tell("Another tab changed this meanwhile. What both wrote is kept.", stays=True)
        await self.state.wrote()
