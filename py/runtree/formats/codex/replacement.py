"""The history that a compaction leaves: its `replacement_history` is all that the model sees from then on.

Each message of it is a mark that follows the compaction, so that it can be read but is never counted as new.
"""

from runtree.formats.codex import kinds
from runtree.formats.codex.messages import injection_name, user_images, user_text
from runtree.formats.outline import digest, one_line, value_block
from runtree.formats.rollout import Draft, Entry, unwrap
from runtree.formats.values import as_list, as_text
from runtree.model import Block, Event, Kind, Part

_SUMMARIES = frozenset({"compaction", "compaction_summary", "context_compaction"})
_ID_INFIX = ".kept"


def add_copies(draft: Draft, compaction: Event, entry: Entry) -> None:
    kept = []
    for number, message in enumerate(_messages(entry)):
        text = user_text(message)
        name = injection_name(text) if message.kind == kinds.USER_MESSAGE else ""
        copy = draft.add(Kind.MARK, name or message.kind.rpartition("/")[2], f"{compaction.id}{_ID_INFIX}{number}")
        copy.preview, copy.size, copy.digest = one_line(text), len(text), digest(text)
        kept.append(copy.id)
    compaction.kept = kept


def content_of_copy(copy: Event, entry: Entry) -> list[Block]:
    number = copy.id.rpartition(_ID_INFIX)[2].partition("+")[0]
    message = _messages(entry)[int(number)]
    text = user_text(message)
    said = [Block(Part.NOTE, text)] if text else []
    return said + user_images(message) or [value_block(Part.NOTE, message.payload)]


def _messages(entry: Entry) -> list[Entry]:
    """The messages that a compaction keeps, without the summary, for which the compaction itself stands."""
    summary = as_text(entry.payload.get("message"))
    items = (unwrap(item) for item in as_list(entry.payload.get("replacement_history")) if isinstance(item, dict))
    sent = [item for item in items if item.kind not in _SUMMARIES and item.kind not in kinds.BOOKKEEPING]
    return [item for item in sent if not (summary and user_text(item).endswith(summary))]
