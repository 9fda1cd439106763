"""The filter bar: a menu for each facet that some stored run has."""

from collections.abc import Callable, Mapping, Sequence

from markupsafe import Markup

from runtree.analysis import projects
from runtree.analysis.filters import offered_facets
from runtree.views.address import Address
from runtree.views.common import names
from runtree.views.rendering import render

# For the facets whose values are not shown as they are.
LABELS: dict[str, Callable[[str], str]] = {"source": names.source_name, "status": str.capitalize}


def draw(combinations: Sequence[Mapping[str, str]], address: Address) -> Markup:
    """Draws the bar. `combinations` are the sets of facet values that the stored runs have."""
    choices = {}
    for name in offered_facets():
        if values := {address.value_of(name), *(each.get(name, "") for each in combinations)} - {""}:
            label = LABELS.get(name, str)
            choices[name] = _by_label({value: label(value) for value in values})
    choices["project"] = _by_label(_projects(combinations, address.project))
    return render("filters/bar.html", choices=choices, address=address)


def _projects(combinations: Sequence[Mapping[str, str]], chosen: str) -> dict[str, str]:
    """The label of each repository, and of a working directory if an older address chose one."""
    repositories = projects.merged(each.get("repository", each["project"]) for each in combinations).values()
    return projects.labels({chosen, *repositories} - {""})


def _by_label(labels: Mapping[str, str]) -> list[tuple[str, str]]:
    return sorted(labels.items(), key=lambda each: each[1].casefold())
