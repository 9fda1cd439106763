"""Invented logs of Inspect AI."""

import json
import zipfile
import zlib
from io import BytesIO

from runtree.formats.files import ZIP_ZSTD, zstd

TASK = {"role": "user", "content": "Add them"}


def event(kind, span=None, **fields):
    return {"event": kind, "span_id": span, **fields}


def span(name, kind, parent, *inside):
    begin = event("span_begin", name, id=name, parent_id=parent, name=name, type=kind)
    return [begin, *inside, event("span_end", name, id=name)]


def model(within=None, says="", calls=(), heard=(TASK,), usage=None, **fields):
    asked = [{"id": name, "function": name, "arguments": {}} for name in calls]
    choice = {"message": {"role": "assistant", "content": says, "tool_calls": asked}}
    usage = usage or {"input_tokens": 90, "output_tokens": 9, "total_tokens": 99}
    output = {"model": "m", "choices": [choice], "usage": usage, "time": 0.5}
    return event("model", within, model="demo/m", input=list(heard), output=output, **fields)


def tool(name, within=None, **fields):
    return event("tool", within, id=name, function=name, **{"arguments": {}, "result": "Ok"} | fields)


def sample(events, number=1, epoch=1, score="C", **fields):
    timed = [each | {"timestamp": f"2026-01-0{number}T0{epoch}:00:{at:02}Z"} for at, each in enumerate(events)]
    own = {"id": number, "epoch": epoch, "input": "Add them", "target": "2", "messages": [], "events": timed}
    return own | {"scores": {"match": {"value": score}}} | fields


def log(*samples, created="2026-01-01T00:00:00Z"):
    about = {"task": "sums", "model": "demo/m", "created": created, "dataset": {"sample_ids": [1]}}
    return {"version": 2, "status": "success", "eval": about, "samples": list(samples)}


def specimen():
    helper = span("helper", "agent", "ask", model("helper", "Two", heard=[{"role": "user", "content": "Count"}]))
    asking = span("ask", "tool", "over", tool("ask", "ask", result="attachment://a2"), *helper)
    work = [
        model("main", calls=["ask"], heard=[{"role": "system", "content": "attachment://a1"}, TASK]),
        *span("over", "handoff", "main", *asking),
        event("compaction", "main", tokens_before=99, tokens_after=9),
        model("main", [{"type": "reasoning", "reasoning": "Hm"}, {"type": "text", "text": "2"}]),
    ]
    grading = span("judge", "scorer", None, model("judge", "GRADE: C"), event("score", "judge", score={"value": "C"}))
    return log(sample([*span("main", "agent", None, *work), *grading], attachments={"a1": "Be brief", "a2": "Two"}))


def archive(document):
    """As an unfinished `.eval`, each entry in two frames of zstd."""
    entries = {"_journal/start.json": {name: document[name] for name in ("version", "eval")}}
    entries |= {f"samples/{each['id']}_epoch_{each['epoch']}.json": each for each in document["samples"]}
    stream = BytesIO()
    with zipfile.ZipFile(stream, "w") as written:
        for name, value in entries.items():
            data = json.dumps(value).encode()
            written.writestr(name, zstd.compress(data[:50]) + zstd.compress(data[50:]))
            member = written.getinfo(name)
            member.compress_type, member.file_size, member.CRC = ZIP_ZSTD, len(data), zlib.crc32(data)
    return stream.getvalue()
