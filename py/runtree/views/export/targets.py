"""What runs can be exported as. The terminal, the dialog and the worker all go by this table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runtree.formats.atif import writer as atif
from runtree.formats.otlp import export as otlp
from runtree.formats.webbrain import writer as webbrain
from runtree.model import FullRun
from runtree.views.export import markdown, page, tables
from runtree.views.export.document import Document


class Options(NamedTuple):
    content: bool = True
    mask: bool = True
    call_spans: bool = False
    steps: bool = False  # a table has a row for each step, not for each run


@dataclass(frozen=True)
class Target:
    name: str
    label: str
    purpose: str
    suffix: str
    write: Callable[[Sequence[FullRun], Options], Iterable[bytes]]
    defaults: Options
    choices: tuple[str, ...]  # the options that may differ from the defaults

    @property
    def is_faithful(self) -> bool:
        return not self.choices

    def options(self, **chosen: bool | None) -> Options:
        """The defaults with these choices applied. A choice that this target does not offer is passed over."""
        return self.defaults._replace(**{name: chosen[name] for name in self.choices if chosen.get(name) is not None})  # type: ignore[arg-type]


def _document(runs: Sequence[FullRun], options: Options) -> Document:
    return Document(runs, has_content=options.content, is_masked=options.mask)


_PRIVACY = ("content", "mask")
OTLP = Target(
    "otlp-proto",
    "OTLP protobuf",
    "OpenTelemetry spans, in binary",
    ".otlp.pb",
    lambda runs, options: otlp.write_proto(runs, content=options.content, call_spans=options.call_spans),
    Options(content=False),
    (*_PRIVACY, "call_spans"),
)
# The dialog begins with the first, so that one is masked.
_ALL = (
    Target(
        "html",
        "HTML page",
        "One file that opens in any browser",
        ".html",
        lambda runs, options: page.write(_document(runs, options)),
        Options(),
        _PRIVACY,
    ),
    Target(
        "markdown",
        "Markdown",
        "Findings and steps, for a bug report",
        ".md",
        lambda runs, options: markdown.write(_document(runs, options)),
        Options(),
        _PRIVACY,
    ),
    Target(
        "csv",
        "CSV",
        "Runs or steps, for a spreadsheet",
        ".csv",
        lambda runs, options: tables.of_steps(runs) if options.steps else tables.of_runs(runs),
        Options(),
        (*_PRIVACY, "steps"),
    ),
    Target(
        "otlp-json",
        "OTLP JSON",
        "OpenTelemetry spans, as text",
        ".otlp.json",
        lambda runs, options: otlp.write_json(runs, content=options.content, call_spans=options.call_spans),
        OTLP.defaults,
        OTLP.choices,
    ),
    OTLP,
    Target(
        "atif",
        "ATIF",
        "A trajectory, for evaluation tools",
        ".atif.json",
        lambda runs, _: atif.write(runs),
        Options(),
        _PRIVACY,
    ),
    Target(
        "webbrain",
        "WebBrain trace",
        "Unmasked, to keep or to import again",
        ".json",
        lambda runs, _: webbrain.write(runs),
        Options(mask=False),
        (),
    ),
)
TARGETS = {target.name: target for target in _ALL}
