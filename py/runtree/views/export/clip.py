"""One event or finding as a short piece of Markdown for a colleague."""

from collections.abc import Callable
from functools import partial

from runtree.analysis.masking.home import without_home
from runtree.analysis.masking.runs import masked, texts_of
from runtree.analysis.masking.secrets import Secrets
from runtree.model import FullRun
from runtree.views.export import markdown
from runtree.views.export.document import Chapter


def clip(full: FullRun, event_id: str | None, headline: str = "", detail: str = "") -> str:
    """Writes an event as masked Markdown, under a finding's headline and detail if it has them.

    Without an event, it shows how the run ended. The whole run is searched for credentials, since one that another step
    names may stand bare in this one.
    """
    secrets = Secrets()
    secrets.learn([*texts_of(full), headline, detail])
    if eraser := secrets.eraser([headline, detail]):
        headline, detail = (eraser.erase(text, is_summary=True)[0] for text in (headline, detail))
    shown, _ = masked(full, secrets)
    # By position, because an id can be masked too.
    pairs = zip(full.events, shown.events, strict=True)
    event = next((each for original, each in pairs if original.id == event_id), None)
    at_home: Callable[[str], str] = partial(without_home, project=full.run.project)
    return markdown.piece(Chapter(1, shown), event, headline, detail, at_home)
