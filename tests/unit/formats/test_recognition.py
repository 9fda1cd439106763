"""No reader claims a file that it does not understand."""

import json
from io import BytesIO

import pytest

from runtree.formats import FORMATS, detect
from runtree.formats.source import Source

ENVELOPE = {"uuid": "u", "parentUuid": None, "sessionId": "s"}


@pytest.mark.parametrize(
    "fields",
    [{"type": "user", "message": {"parts": [{"text": "Hi"}]}}, {"type": "system", "systemPayload": {}}],
)
def test_claude_codes_envelope_alone_is_not_its_format(fields):
    found = detect(Source("s.jsonl", BytesIO(json.dumps(ENVELOPE | fields).encode() + b"\n")))
    assert found is not FORMATS["claude-code"]


def test_no_reader_claims_the_samples_of_another_format(samples):
    """Each folder of samples is named after its format."""
    claims = set()
    for path in filter(lambda path: path.is_file(), samples.glob("*/**/*")):
        with path.open("rb") as stream:
            source = Source(path.as_posix(), stream)
            claims |= {(name, path.relative_to(samples)) for name, known in FORMATS.items() if known.recognises(source)}
    assert {name for name, _ in claims} >= {"claude-code", "codex", "harness", "atif", "otlp", "webbrain"}
    assert not {(name, path) for name, path in claims if name != path.parts[0]}
