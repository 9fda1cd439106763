import gzip
import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from runtree import formats
from runtree.formats import limits, source
from runtree.formats.files import File, expand, open_source, zstd
from runtree.formats.source import Checkpoint, InputError, Source
from tests.generate import webbrain

RECORDS = [{"n": 1, "text": "Köln 配送 🙂"}, {"n": 2, "empty": {}, "list": [{}, {}]}, {"n": 3, "lone": "\ud83d"}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def file(data, path="a.jsonl"):
    return File(path, len(data), 0, lambda: io.BytesIO(data))


def read(data, path="a.jsonl"):
    with open_source(file(data, path)) as opened:
        return [line.record for line in opened.lines()], opened.problems


def detect(data, path):
    with open_source(file(data, path)) as opened:
        return formats.detect(opened)


def zipped(**members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, data in members.items():
            writer.writestr(name, data)
    return archive.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize(
    "text",
    [
        LINES,
        LINES.rstrip(),
        LINES.replace("\n", "\r\n"),
        "\n" + LINES.replace("\n", "\n \n"),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2, ensure_ascii=False),
        "[\n" + ",\n".join(LINES.splitlines()) + "\n]",
    ],
    ids=["lines", "unended", "crlf", "blank lines", "array", "indented array", "array in lines"],
)
def test_however_it_was_saved_the_records_are_the_same(text, encoding, pack):
    with open_source(file(pack(text.encode(encoding, "surrogatepass")), "unnamed")) as opened:
        assert opened.opening == RECORDS
        assert [json.loads(line.raw.decode()) for line in opened.lines()] == RECORDS
        assert list(opened.objects()) == RECORDS
        assert opened.problems == []


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_a_document_is_parsed_once(indent, monkeypatch):
    parsed = []
    monkeypatch.setattr(source, "load_json", lambda text: parsed.append(text) or json.loads(text))
    opened = Source("a.json", io.BytesIO(json.dumps(RECORDS[1], indent=indent).encode()))
    assert opened.opening == [opened.document] == [line.record for line in opened.lines()] == [RECORDS[1]]
    assert len(parsed) == 1


def test_broken_lines_are_reported_and_the_rest_kept():
    data = b'ut off"}\n{"n": 1}\n{"n": \n[]\n{"n": "\xff"}\n{"n": 2}\n{"n": 3, "te'
    records, problems = read(data)
    assert Source("a.jsonl", io.BytesIO(data)).opening == records == [{"n": 1}, {"n": 2}]
    assert [problem.split(": ")[:2] for problem in problems] == [
        ["line 1", "not valid JSON"],
        ["line 3", "not valid JSON"],
        ["line 4", "not a JSON object"],
        ["line 5", "not valid UTF-8 at byte 7"],
        ["line 7 (the last, perhaps still being written)", "not valid JSON"],
    ]


def test_very_many_broken_lines_are_counted():
    _, problems = read(b"{}\n" + b"x\n" * 150)
    assert problems[100:] == ["50 more lines could not be read"]


def test_lines_resume_at_a_checkpoint():
    data = LINES.encode("utf-8-sig")
    _, second, third = Source("a.jsonl", io.BytesIO(data)).lines()
    resumed = Source("a.jsonl", io.BytesIO(data), checkpoint=Checkpoint(second.number, second.offset, {}))
    assert list(resumed.lines()) == [second, third]


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("shot.png", b"\x89PNG\r\n\x1a\n" + bytes(100)),
        ("film.mp4", b"\x00\x00\x00\x18ftypmp42"),
        ("notes.md", b"[a link](b)\n"),
        ("output.txt", b'{"cut": "sho'),
        ("empty.txt", b""),
        ("package.json", b'{"name": "x"}'),
        ("numbers.json", b"[1, 2]"),
        ("history.jsonl", b'{"display": "x"}\n{"display": "y"}\n'),
    ],
)
def test_a_foreign_file_is_no_error(path, data):
    assert detect(data, path) is None


@pytest.mark.parametrize(
    ("path", "data", "cause"),
    [
        ("a.json", b"", "the file is empty"),
        ("a.jsonl", b"\xef\xbb\xbf\r\n", "the file is empty"),
        ("a.jsonl", b"{}\r{}\r", "carriage return"),
        ("a.json", b"<html>", "not valid JSON: it begins with '<html>'"),
        ("a.json", b'```json\n{\n"a": 1\n}\n```', "it begins with '```json"),
        ("a.json", b'{"a": "b', "not valid JSON: Unterminated string starting at column 7"),
        ("download", b'{\n  "schema": "webbrain-trace/1",\n  "ru', "not valid JSON.*line 3"),
        ("a.json", '{"a": "Köln"}'.encode("latin-1"), "not valid UTF-8"),
        ("a.json", '{"a": 1}'.encode("utf-16")[:-1], "UTF-16"),
        ("a.json.gz", gzip.compress(b'{"a": 1}')[:-10], "could not be unpacked"),
        ("a.json.zst", zstd.compress(b"{}")[:4] + b"rubbish" * 9, "could not be unpacked"),
        ("a.json", b"[" * 501 + b"]" * 501, "limit of 500 levels"),
    ],
)
def test_broken_json_is_refused_with_its_cause(path, data, cause):
    with pytest.raises(InputError, match=cause):
        detect(data, path)


def test_a_foreign_binary_is_not_read_whole():
    stream = io.BytesIO(b"\x89PNG" + bytes(8 * limits.MIB))
    with open_source(File("big.png", 8 * limits.MIB, 0, lambda: stream)) as opened:
        assert formats.detect(opened) is None
        assert stream.tell() <= limits.MIB


def test_what_precedes_the_damage_in_an_archive_is_read():
    packed = gzip.compress(b"".join(b'{"n": %d}\n' % n for n in range(50_000)))
    seen = []
    with open_source(file(packed[:-2000])) as opened, pytest.raises(InputError, match="could not be unpacked"):
        seen.extend(opened.lines())
    assert len(seen) > 45_000


def test_a_bomb_is_refused_before_much_of_it_is_parsed(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 400 * limits.MIB)
    bomb = gzip.compress((b'{"a": "%s"}\n' % (b"x" * 2**16)) * 16) * 401
    seen = []
    with open_source(file(bomb)) as opened, pytest.raises(InputError, match="once unpacked"):
        seen.extend(line.offset for line in opened.lines())
    assert max(seen, default=0) < 4 * limits.MIB


def test_a_file_that_cannot_be_opened_says_why(tmp_path):
    missing = File("gone.json", 0, 0, lambda: (tmp_path / "gone.json").open("rb"))
    with pytest.raises(InputError, match="could not be opened: No such file"), open_source(missing):
        pass


def test_a_sibling_that_cannot_be_read_is_reported(tmp_path):
    with open_source(file(b"{}"), lambda name: (tmp_path / name).read_bytes()) as opened:
        assert opened.sibling("gone.txt") is None
        assert opened.problems == ["gone.txt: could not be read: No such file or directory"]


def test_zips_become_their_members():
    trace = gzip.compress(json.dumps(webbrain.document([webbrain.run("a")])).encode())
    archive = zipped(**{"in/": "", "in/t.json.gz": trace, "in/deep.zip": zipped(), "__MACOSX/._t.json": "x"})
    errors = {}
    member, plain = expand([file(archive, "a.zip"), file(b"rubbish", "b.zip"), file(b"{}")], errors.__setitem__)
    assert (member.path, plain.path) == ("a.zip/in/t.json.gz", "a.jsonl")
    assert list(errors) == ["a.zip/in/deep.zip", "b.zip"]
    with open_source(member) as opened:
        assert formats.detect(opened).name == "webbrain"


def test_nesting_is_allowed_up_to_the_limit_and_text_does_not_count():
    def nested(depth):
        return b'{"text": "\\\\\\"%s", "a": %s%s}\n' % (b"[{" * 600, b"[" * (depth - 1), b"]" * (depth - 1))

    records, problems = read(nested(500) + nested(501) + b"{}")
    assert (len(records), problems) == (2, ["line 2: nested deeper than the limit of 500 levels"])


def test_a_document_on_one_line_may_be_longer_than_a_line(monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 100)
    assert read(b'{"a": "%s"}' % (b"x" * 200))[0] == [{"a": "x" * 200}]


def test_a_file_over_the_limit_is_refused_unopened():
    with pytest.raises(InputError, match="limit of 8 GiB"), open_source(File("a.jsonl", 2**33 + 1, 0, None)):
        pass


CAPPED = """
import io, resource, sys
from runtree.formats.files import File, InputError, open_source, zstd
resource.setrlimit(resource.RLIMIT_AS, (600 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
start, filler, mebibytes = sys.argv[1].encode(), sys.argv[2].encode(), int(sys.argv[3])
bomb = zstd.compress(start) + zstd.compress(filler * 2**20) * mebibytes
try:
    with open_source(File("bomb.json.zst", len(bomb), 0, lambda: io.BytesIO(bomb))) as source:
        list(source.lines())
except InputError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
@pytest.mark.parametrize(
    ("start", "filler", "mebibytes", "limit"),
    [
        ('{"a": "', "x", 1000, "256 MiB for one document"),
        ('{}\n{"a": "', "x", 1000, "64 MiB for a line (line 2)"),
        ("{}\n", "\n", 8200, "8 GiB for a file, once unpacked"),
        ("", "[", 30, "500 levels"),
    ],
)
def test_each_limit_holds_after_unpacking_under_a_cap_on_memory_and_time(start, filler, mebibytes, limit):
    command = [sys.executable, "-c", CAPPED, start, filler, str(mebibytes)]
    result = subprocess.run(command, capture_output=True, text=True, cwd=Path(formats.__file__).parents[2])
    assert f"limit of {limit}" in result.stdout, result.stderr
