"""What runs, events and their states are called."""

import shlex

from runtree.analysis.projects import repository_of, short_name
from runtree.formats import FORMATS
from runtree.model import Event, Kind, Lineage, Run, Status
from runtree.views.common import figures

LONGEST_TELLING_ID = 24  # a longer one is a hash or a UUID
STATUS_SIGNS = {
    Status.RUNNING: "●",
    Status.DONE: "✓",
    Status.FAILED: "✕",
    Status.INTERRUPTED: "■",
    Status.UNKNOWN: "?",
}
MARKERS = {
    Lineage.DUPLICATE_ID: "duplicate id",
    Lineage.MISSING_PARENT: "orphan",
    Lineage.AMBIGUOUS_PARENT: "ambiguous parent",
    Lineage.CROSS_SESSION_PARENT: "other session ↗",
    Lineage.PARENT_NOT_LOADED: "parent not loaded",
    Lineage.CYCLE: "cycle",
}
_EXPLANATIONS = {
    Lineage.DUPLICATE_ID: "Another stored run has the same id, {id}. Each copy opens its own events.",
    Lineage.MISSING_PARENT: "{lack} Import {cure} to attach it.",
    Lineage.AMBIGUOUS_PARENT: "Several stored runs have its parent’s id, {parent}, so it sits under none of them.",
    Lineage.CROSS_SESSION_PARENT: "It comes from {title}a run of another session.",
    Lineage.PARENT_NOT_LOADED: "Its parent is stored but not loaded yet. Select it to load it.",
    Lineage.CYCLE: "Following its parent leads back to this run, so it stands on its own.",
}
_KIND_NAMES = {Kind.PROMPT: "Prompt", Kind.COMPACTION: "History compacted", Kind.ERROR: "Error", Kind.IMAGE: "Image"}


def run_title(run: Run) -> str:
    """The name that the user gave a run, or else its own title."""
    return run.annotations.own.name or original_title(run)


def original_title(run: Run) -> str:
    """A run's own title. One with no recorded text is named by what is known of it."""
    if run.damage:
        return "Damaged record"
    if run.title:
        return f"{run.title} → {run.deed}" if run.deed else run.title
    work = figures.counted(run.totals.steps, "step") if run.totals.steps else ""
    is_id_telling = run.id and (len(run.id) <= LONGEST_TELLING_ID or not run.started_at)
    which = run.id if is_id_telling else figures.moment(run.started_at)
    return " · ".join(filter(None, (run.agent or run.model or "Run", work, which)))


def sole_title(run: Run) -> str:
    """The title for a session's only run, whose own title is in the session's row above."""
    return " · ".join(filter(None, (run.agent or run.model or "Run", figures.counted(run.totals.steps, "step"))))


def event_name(event: Event) -> str:
    if event.kind is Kind.MODEL:
        return f"Step {event.step}" if event.step is not None else event.name or "Model call"
    return _KIND_NAMES.get(event.kind) or event.name or event.kind.capitalize()


def event_in_step(event: Event) -> str:
    """An event's name with its step, as in "Step 3 · Bash"."""
    is_within = event.step is not None and event.kind is not Kind.MODEL
    return f"Step {event.step} · {event_name(event)}" if is_within else event_name(event)


def source_name(source: str) -> str:
    return FORMATS[source].label if source in FORMATS else source


def project_name(project: str) -> str:
    return project.replace("\\", "/").rstrip("/").rpartition("/")[2] or project


def repository_name(run: Run) -> str:
    return short_name(repository_of(run))


def within_project(text: str, run: Run) -> str:
    """The text without the run's working directory, which would push the ends of paths out of sight."""
    is_folder = len(run.project) > 1 and run.project != project_name(run.project)
    return text.replace(run.project + "/", "").replace(run.project + "\\", "") if is_folder else text


def explanation(state: Lineage, run: Run, parent: Run | None = None) -> str:
    """Explains a run's lineage state. A stored parent is named by its title, and a missing one by its id."""
    title = f"“{run_title(parent)}”, " if parent else ""
    lack = f"It names its parent as {run.parent_id}, which" if _names_parent(run) else "The call that launched it"
    words = {"lack": f"{lack} is not stored.", "cure": completion(run)}
    return _EXPLANATIONS.get(state, "").format(id=run.id, parent=run.parent_id, title=title, **words)


def orphan_lack(orphan: Run) -> str:
    """The words after "orphan" in an orphan's row."""
    return f"of {orphan.parent_id}" if _names_parent(orphan) else f"· needs {completion(orphan)}"


def _names_parent(run: Run) -> bool:
    """Whether `parent_id` is the parent's real id, and no stand-in for a run that is not known."""
    return not (run.links and run.links.wants)


def completion(orphan: Run) -> str:
    """What must be imported for an orphan to find its parent."""
    if orphan.links and orphan.links.completed_by:
        return orphan.links.completed_by
    if orphan.parent_session not in (None, orphan.session):
        return f"session {orphan.parent_session}"
    return f"the rest of session {orphan.session}" if orphan.session else "the file of its parent"


def resume_command(run: Run) -> str:
    """The command that resumes a run's session, quoted for a POSIX shell. Empty if its agent has none."""
    resume = FORMATS[run.source].resume if run.source in FORMATS else None
    return shlex.join(resume(run) or ()) if resume else ""
