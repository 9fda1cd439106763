"""Runs as Markdown for a bug report.

Trace text stands only in code spans and fenced blocks. Escapes would not do: an issue tracker still makes links of
addresses, @names and #numbers in escaped text.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile

from runtree.analysis.trajectory import Step
from runtree.model import Block, Event, Flag, Part, Status, Totals
from runtree.model.annotation import Annotation
from runtree.views import findings
from runtree.views.common import blocks, costs
from runtree.views.common.figures import cost, counted, duration, moment, number
from runtree.views.common.names import STATUS_SIGNS, event_in_step, event_name, original_title, run_title, source_name
from runtree.views.export.document import Chapter, Document, SessionSection
from runtree.views.export.text import encoded, visible

LONGEST_QUOTE = 4000
PIECE_QUOTE = 1200
MOST_PIECE_BLOCKS = 4
MOST_FAILURES = 5  # quoted for each run
DEEPEST_INDENT = 20

_CALL_PARTS = (Part.ARGUMENTS, Part.RESULT, Part.ERROR)
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]|^[#=+-]")
_TOKEN_HEADINGS = ("Input", "Cache read", "Cache write", "Output", "Cost")
_LEGEND = "Input leaves out cached tokens. – is unknown, ~ an estimate, and + a cost that falls short."


def write(document: Document) -> Iterator[bytes]:
    for section in document.sections:
        yield _joined(_opening(section))
        for chapter in section.chapters:
            yield _joined(_chapter(chapter))
    yield encoded(f"---\n\n{document.caveat} {_LEGEND}\n")


def piece(chapter: Chapter, event: Event | None, headline: str, detail: str, tidy: Callable[[str], str]) -> str:
    """A finding or an event with its note, its step and the steps next to it. All text goes through `tidy`."""
    run = chapter.run
    note = (event and run.annotations.events.get(event.id)) or run.annotations.own.note
    subject = f"{_code(event_in_step(event))} in " if event else ""
    about = _facts(
        f"{subject}{_code(run_title(run))}", source_name(run.source), _code(run.model), moment(run.started_at)
    )
    rows = [
        (f"**→ {cells[0]}**" if event and step.number == event.step else cells[0], *cells[1:3])
        for step in _steps_around(chapter, event)
        for cells in [_step(step)]
    ]
    table = _table(("Step", "Status", "What happened"), rows, words=3) if rows else ""
    paragraphs = [
        tidy(headline and f"**{headline}.** {_code(detail)}".rstrip()),
        tidy(about),
        _note(tidy(note)),
        tidy(table),
    ]
    content, left_out = _telling(chapter.contents[event.id] if event else [])
    for block in content:
        if block.part is Part.IMAGE:
            paragraphs.append("An image was left out.")
        else:
            quote = _quoted(Block(Part.NOTE, tidy(blocks.plain(block))), PIECE_QUOTE)
            paragraphs += [f"{blocks.HEADINGS.get(block.part, block.part.capitalize())}:", quote]
    if left_out:
        paragraphs.append(f"Not quoted: {counted(left_out, 'more part')}.")
    return _joined(paragraphs).decode().rstrip() + "\n"


def _telling(content: list[Block]) -> tuple[list[Block], int]:
    """The blocks to quote, and how many are left out.

    The last is always kept, since it has any error. An edit's arguments go, since they repeat it.
    """
    is_edit = any(block.part in (Part.EDIT, Part.PATCH) for block in content)
    kept = [
        block for block in content if block.part is not Part.CONTEXT and not (is_edit and block.part is Part.ARGUMENTS)
    ]
    left_out = len(kept[MOST_PIECE_BLOCKS - 1 : -1])
    del kept[MOST_PIECE_BLOCKS - 1 : -1]
    return kept, left_out


def _steps_around(chapter: Chapter, event: Event | None) -> list[Step]:
    """An event's step and its two neighbours. An event between two steps gets those, and no event the last two."""
    steps = [step for step in chapter.steps if step.number is not None]
    if event is None:
        return steps[-2:]
    earlier = takewhile(lambda each: each is not event, chapter.full.events)
    reached = [each.step for each in (*earlier, event) if each.step is not None]
    at = [step.number for step in steps].index(reached[-1]) if reached else -1
    return steps[max(at - (event.step is not None), 0) : at + 2]


def _joined(paragraphs: Iterable[str]) -> bytes:
    return encoded("".join(f"{paragraph}\n\n" for paragraph in paragraphs if paragraph))


def _opening(section: SessionSection) -> Iterator[str]:
    first, (runs, totals, usage_unknown) = section.runs[0], section.summary
    yield f"# {_code(section.title)}"
    session = first.session and f"session {_code(first.session)}"
    yield _facts(source_name(first.source), session, _code(first.project), moment(section.started_at))
    yield from _annotation(section.annotation, section.original_title)
    if found := [line for chapter in section.chapters for line in _findings(chapter)]:
        yield from ("## Findings", "\n".join(found))
    yield "## Totals"
    counts = map(number, (runs, totals.steps, totals.model_calls, totals.tool_calls))
    headings = ("Runs", "Steps", "Model calls", "Tool calls", "Duration", *_TOKEN_HEADINGS)
    yield _table(headings, [(*counts, duration(section.duration), *_spent(totals))])
    if usage_unknown or totals.unmetered_calls:
        yield "The tokens are partial: some runs or calls recorded no usage."
    yield " ".join(costs.caveats(totals, section.stated_cost))
    if runs > 1:
        yield from ("## Tree", _fenced("\n".join(map(_branch, section.chapters))))


def _findings(chapter: Chapter) -> Iterator[str]:
    for finding in chapter.findings:
        line = findings.worded(finding, chapter.run)
        verdict = f" ({line.verdict})" if line.verdict else ""
        yield f"- Run {chapter.number}: **{line.headline}**{verdict}. {_code(line.detail)}".rstrip()


def _branch(chapter: Chapter) -> str:
    run, depth = chapter.run, chapter.full.depth
    notes = [run.status.value, *chapter.markers, *([f"depth {depth}"] if depth > DEEPEST_INDENT else [])]
    title = " ".join(run_title(run).split())
    return f"{'  ' * min(depth, DEEPEST_INDENT)}{chapter.number}. {title} ({', '.join(notes)})"


def _chapter(chapter: Chapter) -> Iterator[str]:
    run = chapter.run
    yield f"## Run {chapter.number}: {_code(run_title(run))}"
    ids = [f"{name} {_code(value)}" for name, value in (("id", run.id), ("parent", run.parent_id)) if value]
    times = moment(run.started_at), "" if run.duration is None else duration(run.duration)
    yield _facts(f"**{_status(run.status)}**", *chapter.markers, _code(run.agent), _code(run.model), *times, *ids)
    yield from _annotation(run.annotations.own, original_title(run))
    yield from _said("Task", chapter.task, run.title)
    yield from _further_prompts(chapter)
    yield from _said("Answer", chapter.answer, run.title)
    if steps := [step for step in chapter.steps if step.number is not None or _did_work(step)]:
        yield "### Steps"
        yield _table(("Step", "Status", "What happened", "Duration", *_TOKEN_HEADINGS), map(_step, steps), words=3)
    for event, note in chapter.event_notes:
        yield f"### Note on {_code(event_in_step(event)) if event else 'an event that is gone'}"
        yield from (_code(event.preview) if event else "", _note(note))
    yield from _failures(chapter)


def _annotation(annotation: Annotation, original: str) -> Iterator[str]:
    tags = "tags " + " ".join(map(_code, annotation.tags)) if annotation.tags else ""
    yield _facts(
        "★ Starred" * annotation.is_starred, tags, annotation.name and original and f"originally {_code(original)}"
    )
    yield _note(annotation.note)


def _note(text: str) -> str:
    """The user's note as a block quotation, in which markup stays text."""
    lines = (_MARKUP.sub(r"\\\g<0>", line.strip()) for line in visible(text).splitlines())
    return "\n".join(f"> {line}  " if line else ">" for line in lines).rstrip()


def _said(heading: str, said: list[Block], title: str) -> Iterator[str]:
    if any(block.text.strip() != title for block in said):
        yield from (f"### {heading}", *map(_quoted, said))


def _further_prompts(chapter: Chapter) -> Iterator[str]:
    """Quotes the later prompts.

    Each has a heading even without its text, since the next steps may answer it and not the task.
    """
    for step, event in chapter.further_prompts:
        when = f"after step {step}" if step else "before the first step"
        yield f"### Prompt {when}{', inherited' if event.flags & Flag.INHERITED else ''}"
        for block in chapter.contents[event.id]:
            yield "An image was left out." if block.part is Part.IMAGE else _quoted(block)


def _did_work(step: Step) -> bool:
    return bool(step.tools or step.failures or step.totals.model_calls or step.totals.tokens)


def _step(step: Step) -> tuple[str, ...]:
    # A model call that said nothing is previewed by the names of its tools, which follow anyway.
    only_names = set(step.lead.preview.split(", ")) <= {tool.name for tool in step.tools}
    said = [] if step.number is None or step.lead.is_tool_call or only_names else [_code(step.lead.preview)]
    said += [_code(f"{tool.name} {tool.preview}") for tool in step.tools]
    said += [f"✕ {_code(failure.error or event_name(failure))}" for failure in step.failures]
    status = _status(step.status) + (", inherited" if step.inherited else "")
    return number(step.number), status, _facts(*said), duration(step.duration), *_spent(step.totals)


def _failures(chapter: Chapter) -> Iterator[str]:
    """Quotes the first failed calls, and the last, which is the likeliest to have ended the run."""
    quotes = [
        (event, parts)
        for event in chapter.full.events
        if event.status is Status.FAILED
        and (parts := [block for block in chapter.contents[event.id] if block.part in _CALL_PARTS])
    ]
    left_out = len(quotes[MOST_FAILURES - 1 : -1])
    del quotes[MOST_FAILURES - 1 : -1]
    for event, parts in quotes:
        yield f"### Failure{f' in step {event.step}' if event.step else ''}: {_code(event_name(event))}"
        for block in parts:
            yield from (f"{blocks.HEADINGS.get(block.part, 'Error')}:", _quoted(block))
    if left_out:
        yield f"Not quoted: {counted(left_out, 'failure')} before the last one."


def _quoted(block: Block, longest: int = LONGEST_QUOTE) -> str:
    """A block in a code fence. A long one keeps both ends, since a log tells its error last."""
    text, half = blocks.plain(block), longest // 2
    if len(text) > longest:
        text = f"{text[:half]}\n[… {counted(len(text) - longest, 'character')} left out …]\n{text[-half:]}"
    return _fenced(text)


def _spent(totals: Totals) -> tuple[str, ...]:
    dollars = cost(totals).replace("~", "\\~")
    return *map(number, (totals.input, totals.cache_read, totals.cache_write, totals.output)), dollars


def _status(status: Status) -> str:
    return f"{STATUS_SIGNS[status]} {status.capitalize()}"


def _facts(*facts: str | None) -> str:
    return " · ".join(filter(None, facts))


def _table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]], words: int = 0) -> str:
    """A Markdown table. Its first `words` columns are aligned left, and the figures after them right."""
    rule = tuple("---" if at < words else "--:" for at in range(len(headings)))
    return "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in (headings, rule, *rows))


def _cell(text: str) -> str:
    """Escapes the bars in a cell. Parsers differ on a backslash before the escape, so a word joiner parts the two."""
    return text.replace("\\|", "\\\u2060|").replace("|", "\\|")


def _code(text: str) -> str:
    line = visible(" ".join(text.split()))
    ticks = "`" * (_longest_ticks(line) + 1)
    return f"{ticks} {line} {ticks}" if len(ticks) > 1 else line and f"`{line}`"


def _fenced(text: str) -> str:
    fence = "`" * max(_longest_ticks(text) + 1, 3)
    return f"{fence}text\n{visible(text)}\n{fence}"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
