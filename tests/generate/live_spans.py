"""One invented trace, in the order in which an SDK exports it: each span when it ends, so children before parents."""

import random
from itertools import count

from tests.generate.otlp import WORDS, agent, chat, point, span, tool


def one_run(spans, seed=0):
    """An agent's calls, and last of all its own span."""
    program = _Program(seed)
    head = next(program.numbers)
    while len(program.spans) < spans - 1:
        program.step(head)
    return [*program.spans[: spans - 1], agent(head, start=0, lasts=program.now)]


def many_runs(spans, seed=0):
    """Agents that run one after another, and last of all the program's span, which is the parent of them all."""
    program = _Program(seed)
    top = next(program.numbers)
    while len(program.spans) < spans - 1:
        program.agent(top, steps=program.chance.randint(2, 12))
    return [*program.spans[: spans - 1], span(top, start=0, lasts=program.now)]


def unruly(spans, seed):
    """With a seeded choice of the habits that make one span change how another is read."""
    program = _UnrulyProgram(seed)
    chance, top = program.chance, next(program.numbers)
    work = chance.choice([program.step, program.framework_step, program.agent, program.anything])
    parent = None if work == program.agent and chance.random() < 0.3 else top
    if program.has("setup"):
        program.add(span, top, program.tick())
    while len(program.spans) < spans:
        work(parent)
    own = {"output.value": program.words(3), **program.oddities()}
    head = chance.choice([agent, span])(top, None, own, start=0, lasts=program.now)
    ended = sorted(program.spans, key=lambda each: int(each["endTimeUnixNano"]))
    return [head, *ended] if chance.random() < 0.3 else [*ended, head]


class _Program:
    def __init__(self, seed):
        self.chance, self.numbers = random.Random(seed), count(1)
        self.spans, self.now = [], 0

    def words(self, length):
        return " ".join(self.chance.choices(WORDS, k=length))

    def tick(self):
        self.now += self.chance.randint(1, 900)
        return self.now

    def oddities(self):
        return {}

    def add(self, make, parent, start, number=None, attributes=None, **fields):
        """A span that ends now."""
        attributes = self.oddities() | (attributes or {})
        number = number or next(self.numbers)
        self.spans.append(make(number, parent, attributes, start=start, lasts=self.tick() - start, **fields))

    def model_call(self, parent):
        tokens = (self.chance.randint(500, 9000), self.chance.randint(20, 600))
        self.add(chat, parent, self.tick(), tokens=tokens, asked=self.words(12), says=self.words(25))

    def tool_call(self, parent):
        self.add(tool, parent, self.tick(), arguments={"query": self.words(4)}, result=self.words(40))

    def step(self, parent):
        self.model_call(parent)
        for _ in range(self.chance.randint(1, 2)):
            self.tool_call(parent)

    def agent(self, parent, steps=2):
        number, start = next(self.numbers), self.tick()
        for _ in range(steps):
            self.step(number)
        self.add(agent, parent, start, number)


class _UnrulyProgram(_Program):
    def __init__(self, seed):
        super().__init__(seed)
        self._rates = {}

    def has(self, habit):
        """Each trace has a habit never, seldom or often."""
        return self.chance.random() < self._rates.setdefault(habit, self.chance.choice([0, 0, 0.03, 0.3]))

    def words(self, length):
        return "" if self.has("no content") else super().words(2)

    def tick(self):
        return self.now if self.has("coarse clock") else super().tick()

    def oddities(self):
        found = {"session.id": self.chance.choice("aaab")} if self.has("sessions") else {}
        if self.has("usage anywhere"):
            found["gen_ai.usage.input_tokens"] = self.chance.randint(1, 99)
        if self.has("costs"):
            found["gen_ai.usage.cost"] = self.chance.random()
        if self.has("inputs"):
            found["input.value"] = self.words(3)
        return found

    def add(self, make, parent, start, number=None, attributes=None, **fields):
        if self.has("span events"):
            fields["events"] = [point("retry", {"attempt": 2}, start)]
        if self.has("failures"):
            fields["status"] = {"code": 2, "message": "timed out"}
        if self.has("skew") and self.chance.random() < 0.2:
            start = max(start - self.chance.randint(0, 20_000), 0)
        super().add(make, parent, start, number, attributes, **fields)
        if self.has("lost spans"):
            self.spans.pop()

    def model_call(self, parent):
        number, start = next(self.numbers), self.tick()
        tokens = () if self.has("unmetered") else (self.chance.randint(1, 3) * 700, 33)
        own = {"gen_ai.response.id": self.chance.choice("xy")}
        if self.has("other models"):
            own["gen_ai.request.model"] = self.chance.choice([None, "gpt-4o", "unpriced"])
        if self.has("wrappers"):
            self.chance.choice([self.model_call, self.tool_call])(number)
        for each in [number, None] if self.has("twins") else [number]:
            self.add(chat, parent, start, each, own, tokens=tokens, asked=self.words(3), says=self.words(3))

    def tool_call(self, parent):
        number, start = next(self.numbers), self.tick()
        if self.has("work in tools") and self.chance.random() < 0.6:
            self.anything(number)
        self.add(tool, parent, start, number, result=self.words(3))
        if self.has("parallel tools"):
            self.add(tool, parent, start - 1, name="fetch", result=self.words(3))

    def step(self, parent):
        # Some runs call only models, or only tools, for a long time.
        usual = self._rates.setdefault("calls", self.chance.choice([0.02, 0.5, 0.5, 0.98]))
        for _ in range(2):
            (self.model_call if self.chance.random() < usual else self.tool_call)(parent)

    def framework_step(self, parent):
        number, start = next(self.numbers), self.tick()
        self.step(number)
        self.add(span, parent, start, number)

    def anything(self, parent):
        self.chance.choice([self.model_call, self.tool_call, self.framework_step, self.agent])(parent)
