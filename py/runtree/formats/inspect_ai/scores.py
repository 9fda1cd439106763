"""A sample's grades, as one short text and one number."""

from runtree.formats.values import as_dict, as_number

# Correct, partial, incorrect and no answer, and the words that Inspect's own metrics accept.
_WORTH = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def score_of(scores: object) -> tuple[str, float | None]:
    """A sample's grade as text and as a number. Several scorers are each named, and the number is the first one's."""
    values = {scorer: as_dict(score).get("value") for scorer, score in as_dict(scores).items()}
    first = next(iter(values.values()), None)
    return spelt(values if len(values) > 1 else first), _worth(first)


def spelt(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{spelt(each)} ({name})" for name, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(spelt, value))
    if isinstance(value, float):
        return f"{value:g}"
    return "" if value is None else str(value)


def _worth(value: object) -> float | None:
    return _WORTH.get(str(value), _WORTH.get(str(value).lower(), as_number(value)))
