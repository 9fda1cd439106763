"""Filling templates. Every value is escaped, so trace text stays text."""

import re
from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from runtree.analysis.spawns import launched_child
from runtree.analysis.waiting import shown_status
from runtree.model import Flag, Kind, Lineage, Part, Status
from runtree.model.companion import Connection
from runtree.views.common import costs, figures, names, previews

_OVERRIDE = "[\u202a-\u202e\u2066-\u2069]"
_HAS_OVERRIDE = re.compile(_OVERRIDE)
_TAG_OR_OVERRIDE = re.compile(f"(<[^>]*>)|{_OVERRIDE}")

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    cache_size=-1,
)
_templates.globals.update(STATUS_SIGNS=names.STATUS_SIGNS, MARKERS=names.MARKERS, costs=costs)
_templates.globals.update(Flag=Flag, Kind=Kind, Connection=Connection, Lineage=Lineage, Part=Part, Status=Status)
_templates.filters.update(
    {
        function.__name__: function
        for function in (
            *(figures.number, figures.compact, figures.money, figures.percent, figures.duration, figures.counted),
            *(figures.cost, figures.size, figures.clock, figures.moment),
            *(names.run_title, names.event_name, names.source_name, names.project_name, names.explanation),
            *(names.original_title, names.resume_command, names.within_project, previews.telling),
            *(names.repository_name, names.sole_title, names.orphan_lack),
            shown_status,
        )
    },
    launched_child=launched_child,
    has=lambda event, flag: bool(event.flags & flag),
)


def render(template: str, /, **values: object) -> Markup:
    """Fills a template, which is named by its path under views/."""
    html = _templates.get_template(template).render(values)
    return Markup(_TAG_OR_OVERRIDE.sub(_spelled_out, html) if _HAS_OVERRIDE.search(html) else html)


def macro(template: str, name: str) -> Callable[..., Markup]:
    """A template's macro as a function, for a cell that is drawn many times.

    Its result must go into a template, which spells out any direction override.
    """
    found: Callable[..., Markup] = getattr(_templates.get_template(template).module, name)
    return found


def preload() -> None:
    """Compiles every template, for the memory snapshot."""
    for template in _templates.list_templates(extensions=["html"]):
        _templates.get_template(template)


def _spelled_out(found: re.Match[str]) -> str:
    """Writes a direction override as its code, since it could make text read as something else. A tag is left alone."""
    return found[1] or f"⟦U+{ord(found[0]):04X}⟧"
