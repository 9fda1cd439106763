"""Which code derived a run from its records. A run that other code derived is rebuilt."""

from runtree import formats
from runtree.analysis import cost, prices
from runtree.model import Run, Versions

# Raise it when code that all formats share derives something else: outlines, totals, links or text for search.
DERIVATION = 2


def current(source: str) -> Versions:
    return Versions(formats.FORMATS[source].version, f"{prices.TABLE_DIGEST}.{cost.PRICING_VERSION}", DERIVATION)


def is_outdated(run: Run) -> bool:
    return run.source in formats.FORMATS and run.versions != current(run.source)


def of_readers() -> str:
    return " ".join(f"{name}:{known.version}" for name, known in formats.FORMATS.items())


def of_everything() -> str:
    return f"{of_readers()} {prices.TABLE_DIGEST}.{cost.PRICING_VERSION} {DERIVATION}"
