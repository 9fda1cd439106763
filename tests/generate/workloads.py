"""The shapes of input that the import benchmarks time. Each function returns how many runs it wrote."""

import math
import os
import random
from datetime import UTC, datetime, timedelta

from tests.generate import claude_code, codex, prose

PROJECTS = 12
CODEX_SHARE = 0.3
FIRST_DAY = datetime(2026, 3, 2, tzinfo=UTC)


class _TerseAuthor(claude_code.VariedAuthor):
    subagent_steps = (0, 0)

    def text(self, fewest, most):
        return self.sentence(6)


def short_turns(folder, count):
    """One session, of a prompt and its answer at a time."""
    author = claude_code.VariedAuthor(folder, "short")
    with author.written.path.open("wb") as file:
        main = claude_code.Thread(author, file)
        for _ in range(count):
            main.prompt(author.sentence(12))
            main.respond([{"type": "text", "text": author.text(4, 24)}], "end_turn")
    return count


def subagents(folder, count):
    """One session, in which each turn launches ten subagents that answer at once."""
    author = _TerseAuthor(folder, "subagents")
    with author.written.path.open("wb") as file:
        main = claude_code.Thread(author, file)
        for first in range(0, count, 10):
            main.prompt(author.sentence(12))
            tasks = [
                {"description": author.sentence(3), "prompt": author.text(1, 2)} for _ in range(count - first)[:10]
            ]
            main.step([("Agent", task | {"subagent_type": "Explore"}) for task in tasks])
            main.step([])
    return author.written.totals["runs"]


def mixed_folder(folder, size, files):
    """Sessions of Claude Code and Codex, an hour apart, most of them small and a few large. Also returns the newest."""
    chance = random.Random("folder")
    weights = [chance.lognormvariate(0, 1.4) for _ in range(files)]
    scale, runs, session = size / math.fsum(weights), 0, ""
    for number, weight in enumerate(weights):
        began = FIRST_DAY + timedelta(hours=number)
        # The last is Claude Code's, whose sessions begin when they are told to.
        if chance.random() < CODEX_SHARE and number < files - 1:
            path, added = _rollout(folder / "codex", number, weight * scale, began)
        else:
            author = claude_code.VariedAuthor(folder / "claude" / f"project-{number % PROJECTS}", f"folder/{number}")
            author.clock = began
            written = author.write_session(weight * scale, subagents=False)
            path, added, session = written.path, written.totals["runs"], written.session
        runs += added
        os.utime(path, (began.timestamp() + 0.5,) * 2)
    return runs, session


def _rollout(folder, number, size, began):
    chance = random.Random(f"codex/{number}")
    second = round(began.timestamp() - codex.EPOCH / 1000)
    thread = codex.uuid7(second, number)
    path = folder / f"{began:%Y/%m/%d}" / f"rollout-{began:%Y-%m-%dT%H-%M-%S}-{thread}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    turns = total = 0
    with path.open("wb") as file:
        file.write(codex.as_lines(codex.meta(thread), start=second))
        while not turns or file.tell() < size:
            turns, work = turns + 1, []
            for _ in range(
                chance.randint(1, 1 + min(int(size - file.tell()) // 5000, 24)) if size > file.tell() else 0
            ):
                call_id, total = f"call_{chance.getrandbits(96):x}", total + 100
                thought = [{"type": "summary_text", "text": prose.passage(chance, 1, 4)}]
                work += [
                    codex.item("reasoning", summary=thought, encrypted_content=chance.randbytes(500).hex()),
                    codex.call(call_id, cmd=f"rg -n {' '.join(prose.words(chance, 2))}"),
                    codex.output(call_id, prose.passage(chance, 2, 110)),
                    codex.count(total),
                ]
            total += 100
            records = codex.turn(codex.uuid7(second + 1, number), " ".join(prose.words(chance, 20)), total, work)
            file.write(codex.as_lines(records, start=second + 1))
            second += len(records)
    return path, turns
