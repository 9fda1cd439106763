"""The companion's sign in the top bar, and its dialog."""

import math

from markupsafe import Markup

from runtree.model.companion import RECEIVED, CompanionState, Connection, Headway, Key
from runtree.views.common import figures
from runtree.views.common.names import project_name
from runtree.views.rendering import render

MOST_NAMES = 2  # that the top bar has room for

_WITHOUT_LINK = {
    Connection.CONNECTING: "Connecting…",
    Connection.GONE: "Companion is off",
    Connection.REFUSED: "Companion: pair again",
}


def sign(standing: CompanionState | None) -> Markup:
    return render("companion/sign.html", companion=standing, text=_summary(standing)) if standing else Markup()


def dialog(standing: CompanionState | None, key: Key | None, fault: str) -> Markup:
    progress = _progress(standing.progress) if standing and standing.progress else ""
    return render("companion/content.html", companion=standing, port=key and key.port, fault=fault, progress=progress)


def _summary(standing: CompanionState) -> str:
    if standing.link is not Connection.LIVE:
        return _WITHOUT_LINK[standing.link]
    if standing.progress:
        return _progress(standing.progress)
    names = [project_name(each.label) for each in standing.origins if each.is_added and each.id != RECEIVED]
    if len(names) > MOST_NAMES:
        names = [figures.counted(len(names), "source")]
    return f"Live: {', '.join([*names, 'OTLP'])}"


def _progress(progress: Headway) -> str:
    files = f"{figures.number(progress.files_done)} of {figures.counted(progress.files, 'file')}"
    if (seconds := progress.seconds_left) is None:
        return files
    # An estimate, so it is rounded up to steps that do not flicker.
    left = f"{max(math.ceil(seconds / 5), 1) * 5} s" if seconds <= 55 else f"{math.ceil(seconds / 60)} min"
    return f"{files} · {left} left"
