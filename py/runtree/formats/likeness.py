"""The digests by which tool calls are compared, made from their content in the same way for every format."""

import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from runtree.formats.outline import digest
from runtree.formats.values import parsed
from runtree.model import Block, Event, Part, Recording
from runtree.model.quick_json import loads

_RETURNED = (Part.RESULT, Part.ERROR, Part.IMAGE)


class Incidentals(NamedTuple):
    """What changes from one call to the next, though an agent does the same thing and gets the same answer."""

    # By tool, the arguments that only describe the call to a person.
    labels: Mapping[str, Collection[str]] = {}
    # Given a tool and its result, the result without the ids and timings that the agent's program added.
    bare_result: Callable[[str, str], str] = lambda _, result: result

    @classmethod
    def of_all(cls, several: Sequence["Incidentals"]) -> "Incidentals":
        def bare_result(tool: str, result: str) -> str:
            for each in several:
                result = each.bare_result(tool, result)
            return result

        tools = {tool for each in several for tool in each.labels}
        labels = {tool: {name for each in several for name in each.labels.get(tool, ())} for tool in tools}
        return cls(labels, bare_result)


def add_digests(
    recording: Recording, content: Callable[[Event, Sequence[Any]], list[Block]], incidentals: Incidentals
) -> None:
    """Gives each tool call the digest of its result, and takes the labels out of the digest of its arguments."""
    records: dict[int, Any] = {}
    for position, event in enumerate(recording.events):
        if not event.is_tool_call:
            continue
        if exchange := recording.exchanges.get(event.id):
            _add_digests_of(event, exchange[0], [exchange[1]], incidentals)
        elif recording.contents:
            _add_digests_in(event, recording.contents[position], incidentals)
        elif event.records:
            # Calls that were made together often share a record.
            records = {at: records.get(at) or loads(recording.records[at]) for at in event.records}
            _add_digests_in(event, content(event, [records[at] for at in event.records]), incidentals)


def _add_digests_in(event: Event, blocks: list[Block], incidentals: Incidentals) -> None:
    arguments = next((block.text for block in blocks if block.part is Part.ARGUMENTS), None)
    _add_digests_of(event, arguments, [block.text for block in blocks if block.part in _RETURNED], incidentals)


def _add_digests_of(event: Event, arguments: object, returned: list[str], incidentals: Incidentals) -> None:
    if labels := incidentals.labels.get(event.name):
        arguments = _value(arguments) if isinstance(arguments, str) else arguments
        if isinstance(arguments, dict) and arguments:
            event.digest = digest({name: value for name, value in arguments.items() if name not in labels})
    # Some sources leave an empty result out.
    if returned or event.size == 0:
        checksums = [_checksum(incidentals.bare_result(event.name, text)) for text in returned if text]
        event.result_digest = zlib.crc32(str(checksums).encode())


def _checksum(text: str) -> int:
    """A result's digest. Results are most of a transcript, so plain text is not spelled as JSON first."""
    value = _value(text)
    return zlib.crc32(text.encode(errors="surrogatepass")) if value is text else digest(value)


def _value(text: str) -> object:
    """Parse a text that spells a structure, since one source keeps as JSON what another keeps as text."""
    return parsed(text) if text.startswith(("{", "[")) else text
