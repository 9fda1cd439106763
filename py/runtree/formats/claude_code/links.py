"""The keys by which linking joins a run to its relatives in other files.

Agent ids are short and prompts recur, so every key of a spawn is confined to its session. Only a teammate with a
session of its own knows no more than its team.
"""

from collections.abc import Iterator

from runtree.formats.claude_code import teams
from runtree.formats.claude_code.draft import TranscriptRun
from runtree.formats.claude_code.records import Record, without_envelope
from runtree.formats.outline import digest
from runtree.formats.values import as_text
from runtree.model import Kind, Links, Offer, Status

# Agents that the CLI starts by itself, by the start of their id.
_ERRANDS = {"acompact-": "compaction", "aprompt_suggestion-": "prompt suggestion", "aside_question-": "side question"}
_WARM_UP = "warm-up"


def turn_links(draft: TranscriptRun, run_id: str, is_first: bool) -> Links:
    session = draft.origin.session
    offers = [Offer(f"cc:after:{draft.last_uuid}")] if draft.last_uuid else []
    offers += [
        Offer(f"cc:continued-in:{as_text(record.get('continuedInSessionId'))}")
        for record in draft.bookkeeping
        if record["type"] == "continued-in"
    ]
    forks = []
    if is_first:
        forks.append(f"cc:continued-in:{session}")
        if draft.first_parent and draft.first_parent not in draft.chain.owners:
            forks.append(f"cc:after:{draft.first_parent}")
    return _links(draft, run_id, offers)._replace(forks=forks)


def as_teammate(links: Links, teammate: teams.Teammate, prompt: str) -> Links:
    """The links of a turn in a teammate's own session. Every such turn belongs under the call that launched it."""
    wants = _teammate_keys(f"team:{teammate.team}", teammate.name, prompt)
    lead = f"the session that leads the team {teammate.team}"
    return links._replace(wants=wants, orphan_of=f"spawn of {teammate}", completed_by=lead)


def agent_links(draft: TranscriptRun, run_id: str, agent: str, meta: Record) -> tuple[Links, str]:
    """A subagent's links, and its errand if the CLI started it with no spawning call."""
    session = draft.origin.session
    links = _links(draft, run_id, [Offer(_key(session, "inside", agent))] if agent else [])
    # What a subagent repeats from the main thread belongs to the main thread, whatever marks that bears.
    links = links._replace(copy_rank=links.copy_rank + 8)
    errand = next((name for prefix, name in _ERRANDS.items() if agent.startswith(prefix)), "")
    if errand or draft.prompt == "Warmup":
        return links, errand or _WARM_UP

    call, prompt = as_text(meta.get("toolUseId")), _prompt_key(draft.prompt)
    firm = {"call": call, "agent": agent, "workflow": draft.origin.workflow}
    weak = {"prompt": prompt, "failed-prompt": prompt, "inside": as_text(meta.get("parentAgentId"))}
    named = _teammate_keys(session, teams.name_of_agent(agent, meta), draft.prompt)
    links = links._replace(wants=[*_keys(session, firm), *named, *_keys(session, weak)])
    if not draft.prompt and not meta and len(draft.events) == len(draft.calls) == 1:
        return links, _WARM_UP  # some versions write only the reply
    return links._replace(orphan_of=call or f"spawn of {run_id}", completed_by=f"the file {session}.jsonl"), ""


def _links(draft: TranscriptRun, run_id: str, offers: list[Offer]) -> Links:
    assert draft.opening
    first, session = draft.opening.record, draft.origin.session
    # A subagent's file names the session that its parent's records name, which a resumed file may not share.
    named = as_text(first.get("sessionId")) or session
    aliases = []
    for scope in dict.fromkeys((session, named)):
        offers += _spawn_offers(draft, scope)
        aliases += [
            (_key(scope, "agent", task), _key(scope, "call", call))
            for task, call in draft.tools.spawns.notified.items()
        ]
    rank = 4 * bool(first.get("forkedFrom")) + 2 * (first.get("sessionKind") == "bg") + (named != session)
    return Links(session, run_id, offers, aliases=aliases, copy_rank=rank)


def _spawn_offers(draft: TranscriptRun, session: str) -> Iterator[Offer]:
    launched = set()
    for spawn in draft.tools.spawns.calls.values():
        event = spawn.event
        if event.kind is not Kind.SPAWN or spawn.rejected:
            continue
        yield Offer(_key(session, "call", spawn.tool_id), event.id)
        if spawn.workflow:
            yield Offer(_key(session, "workflow", spawn.workflow), event.id)
        if not spawn.agent and event.status not in (Status.FAILED, Status.INTERRUPTED):
            name, team = spawn.teammate
            for scope in (session, f"team:{team}") if team else (session,):
                yield from (Offer(key, event.id) for key in _teammate_keys(scope, name, spawn.prompt))
        if spawn.agent:
            # A later call that names the same agent only resumes it.
            if spawn.agent not in launched:
                yield Offer(_key(session, "agent", spawn.agent), event.id)
            launched.add(spawn.agent)
        elif spawn.prompt:
            # A failed call seldom has a child, so it must not take the child of its own retry.
            kind = "failed-prompt" if event.status is Status.FAILED else "prompt"
            yield Offer(_key(session, kind, _prompt_key(spawn.prompt)), event.id, once=True)


def _teammate_keys(scope: str, name: str, prompt: str) -> list[str]:
    """The keys for a teammate, best first.

    A name can be used again, so the name with the first message is the better one.
    """
    return [_key(scope, "teammate", clue) for clue in (f"{name}:{_prompt_key(prompt)}", name) if name]


def _keys(session: str, clues: dict[str, str]) -> list[str]:
    return [_key(session, kind, clue) for kind, clue in clues.items() if clue]


def _key(session: str, kind: str, clue: str) -> str:
    return f"cc:{session}:{kind}:{clue}"


def _prompt_key(prompt: str) -> str:
    return prompt and f"{digest(without_envelope(prompt).strip()):x}"
