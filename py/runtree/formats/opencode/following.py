"""Reading a session's rows as the companion hands them out. Once it has been read, only its last turn is read again."""

from runtree.formats import row_log
from runtree.formats.opencode.messages import info_of
from runtree.formats.opencode.sessions import READER, runs_of
from runtree.formats.opencode.tables import SESSIONS, session_of
from runtree.formats.row_log import Logged
from runtree.formats.source import Checkpoint, Source, StaleCheckpointError
from runtree.model import Recording


def read(source: Source) -> list[Recording]:
    state = source.checkpoint.state if source.checkpoint else {}
    logged = row_log.latest(source.lines())
    if not (own := [each for each in logged if each.row.table in SESSIONS]):
        return []
    own_row = max(own, key=lambda each: each.number)
    logged = [each for each in logged if each.row.table not in SESSIONS]
    if state:
        logged = _of_open_turn(logged, state["open"], state["seen"])
    session = session_of([each.row for each in (*logged, own_row)], source.problems)
    names = [str(info_of(message).get("id")) for message in session.messages]
    if state and names[:1] != state["open"][:1]:
        raise StaleCheckpointError

    recordings, reached = runs_of(session, source, state.get("builder"))
    open_turn = names[reached.number - 1 :] if reached else []
    members = set(open_turn)
    if reached and (rows := [each for each in logged if _message_of(each) in members]):
        first = min(*rows, own_row, key=lambda each: each.number)
        state = {"format": READER.name, "open": open_turn, "seen": own_row.number, "builder": reached.state}
        source.checkpoint = Checkpoint(first.number, first.offset, state)
    return recordings


def _of_open_turn(logged: list[Logged], open_turn: list[str], seen: int) -> list[Logged]:
    """The rows of the open turn, and any new ones. A new row of one shows as a message out of place."""
    members = set(open_turn)
    kept = [each for each in logged if each.number > seen or _message_of(each) in members]
    messages = {_message_of(each) for each in kept if each.row.table != "part"}
    if any(_message_of(each) not in messages for each in kept):
        raise StaleCheckpointError
    return kept


def _message_of(logged: Logged) -> str:
    return str(logged.row.fields.get("message_id" if logged.row.table == "part" else "id"))
