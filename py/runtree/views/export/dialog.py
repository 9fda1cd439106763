"""The Export dialog: what it offers, and how it tells of the work."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

from markupsafe import Markup

from runtree.formats.otlp.export import JSON, PROTOBUF
from runtree.sending.delivery import Delivery
from runtree.views.export.preparation import Masked
from runtree.views.export.targets import OTLP, TARGETS, Options, Target
from runtree.views.rendering import render

SEND = replace(OTLP, name="send", label="Send to a backend", purpose="Spans to an OTLP/HTTP endpoint")
DESTINATIONS = {**TARGETS, SEND.name: SEND}


class ExportScope(StrEnum):
    RUN = "run"
    FAMILY = "family"  # a run and its descendants
    SESSION = "session"


@dataclass
class ExportProgress:
    """How far the worker has come with one export."""

    stage: str = "Starting"
    done: int = 0
    total: int = 0  # unknown, if 0
    runs: int = 0
    masked: list[Masked] | None = None  # until masking is over
    delivery: Delivery | None = None
    file_name: str = ""
    notices: list[str] = field(default_factory=list)

    def at(self, stage: str, done: int = 0, total: int = 0) -> Self:
        self.stage, self.done, self.total = stage, done, total
        return self


@dataclass
class ExportState(ExportProgress):
    """One export as the dialog shows it: the worker's progress, and how it ended."""

    options: Options = field(kw_only=True)
    size: int = 0
    error: str = ""
    is_over: bool = False
    is_cancelled: bool = False

    def hear(self, progress: ExportProgress) -> None:
        vars(self).update(vars(progress))


def draw(scopes: Mapping[ExportScope, str], scope: ExportScope, target: Target, url: str) -> Markup:
    """Draws the dialog. `scopes` tells how many runs each one holds."""
    encodings = {PROTOBUF: "Protobuf", JSON: "JSON"}
    values = {"scopes": scopes, "scope": scope, "url": url, "encodings": encodings}
    return render("export/dialog.html", destinations=DESTINATIONS.values(), target=target, **values)


def draw_options(target: Target, options: Options) -> Markup:
    return render("export/dialog_options.html", target=target, options=options)


def draw_progress(export: ExportState) -> Markup:
    return render("export/dialog_progress.html", export=export, delivery=export.delivery)
