"""Finding, following and handing out files, and the guards on that, against a real server."""

import json
import os
import shutil
import socket
import stat
import subprocess
import sys

import pytest

from runtree.companion import pairing
from runtree.companion.pairing import Pairing
from runtree.model.companion import RECEIVED, Key, Role, TraceOrigin
from tests.companion import FREE_PORTS, RUNTREE, environment, eventually, serving
from tests.generate import otlp

TRACE = json.dumps(otlp.request([otlp.agent(1)]))
SECRET = '{"accessToken": "invented"}'
EXTENSION = "moz-extension://0c1d"


def put(path, text=TRACE):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Claude Code and the folder `named` are added. Codex is not."""
    home = tmp_path_factory.mktemp("home")
    project, named = home / ".claude/projects/shop", home / "named"
    for path in (project / "session.jsonl", named / "trace.data", home / ".codex/sessions/rollout-1.jsonl"):
        put(path)
    put(project / "session/tool-results/long.txt", "output")
    put(home / "elsewhere/outside.jsonl")
    for path in (home / ".claude/.credentials.json", project / "auth.json", named / "auth.json", named / ".env"):
        put(path, SECRET)
    (project / "link-out.jsonl").symlink_to(home / "elsewhere/outside.jsonl")
    (project / "link-in.jsonl").symlink_to(project / "auth.json")
    (named / "folder-link").symlink_to(home / "elsewhere")
    os.mkfifo(project / "pipe.jsonl")
    with serving(home, named) as served:
        served.call("add", origins=["Claude Code"])
        served.wait_for("trace.data")
        yield served


def test_only_traces_and_side_files_of_added_folders_are_named(served):
    skipped = dict.fromkeys(["link-out.jsonl", "link-in.jsonl", "folder-link"], Role.SKIPPED)
    assert served.roles() == {"session.jsonl": Role.TRACE, "trace.data": Role.TRACE, "long.txt": Role.SIDE, **skipped}
    assert TraceOrigin("Codex", "Codex", False, 1, len(TRACE)) in served.news().origins


def test_a_range_of_a_file_is_read(served):
    path = served.home / "named/trace.data"
    assert served.read(path, 2, 13).body == b"resourceSpans"
    assert served.call("read_several", files=[(str(path), 3)] * 2).body == b'{"r{"r'
    assert served.call("read_several", files=[(str(path), len(TRACE) + 1)]).status == 403
    assert served.read(path, len(TRACE) + 5).body == b""
    assert [served.read(path, *bounds).status for bounds in [(-1, 5), (0, -1), (0, 2**40), ("0", 5)]] == [400] * 4


@pytest.mark.parametrize(
    "path",
    [
        ".claude/.credentials.json",
        ".claude/projects/shop/../../.credentials.json",
        ".claude/projects/shop/auth.json",
        ".claude/projects/shop/link-out.jsonl",
        ".claude/projects/shop/link-in.jsonl",
        ".claude/projects/shop/pipe.jsonl",
        ".codex/sessions/rollout-1.jsonl",
        ".local/share/runtree/companion/pairing.json",
        "elsewhere/outside.jsonl",
        "named/auth.json",
        "named/.env",
        "named/folder-link/outside.jsonl",
    ],
)
def test_anything_else_is_refused(served, path):
    assert (served.home / path).exists()
    assert served.read(f"{served.home}/{path}").status == 403
    assert served.call("read_several", files=[(f"{served.home}/{path}", 1)]).status == 403


def test_a_listed_file_that_becomes_a_link_is_refused_at_once(served):
    path = put(served.home / "named/swapped.json")
    served.wait_for(path.name)
    path.unlink()
    path.symlink_to(served.home / "named/auth.json")
    assert served.read(path).status == 403
    path.unlink()
    served.wait_for(path.name, Role.GONE)


@pytest.mark.parametrize("call", ["news", "read", "read_several", "add", "remove", "imported", "hello", "pair"])
def test_every_call_needs_its_secret_our_host_and_no_web_page(served, call):
    path = f"/api/{call}"
    secrets = {"pair": served.code, "hello": Key(served.port, served.token).proof("tab", "")}
    bearer = f"Bearer {secrets.get(call, served.token)}"
    assert served.post(path).status == 401
    assert served.post(path, Authorization=f"Bearer {'é' * 32}").status == 401
    assert served.post(path, Authorization=bearer, Host=f"example.com:{served.port}").status == 400
    from_page = served.post(path, Authorization=bearer, Origin="https://example.com")
    assert (from_page.status, "access-control-allow-origin" in from_page.headers) == (403, False)
    for origin, leave in [("https://example.com", None), (EXTENSION, EXTENSION)]:
        reply = served.post(path, method="OPTIONS", Origin=origin, Access_Control_Request_Method="POST")
        assert reply.headers.get("access-control-allow-origin") == leave


def test_the_companion_proves_itself_only_for_its_own_port(served):
    key, other = Key(served.port, served.token), Key(served.port - 1, served.token)
    assert served.post("/api/hello?challenge=x", Authorization=key.proof("tab", "x")).json() == key.proof(
        "companion", "x"
    )
    assert served.post("/api/hello?challenge=x", Authorization=other.proof("tab", "x")).status == 401


def test_changes_are_news_and_choices_and_pairing_outlast_a_restart(tmp_path):
    moved = {"CODEX_HOME": str(tmp_path / "moved")}
    first = put(tmp_path / "moved/sessions/2026/rollout-1.jsonl")
    with serving(tmp_path, variables=moved) as served:
        before = served.news().cursor
        served.call("add", origins=["Codex"])
        served.call("imported", paths=[str(first)], cursor=before)
        assert [(file.path, file.is_asked) for file in served.news().files] == [(str(first), True)]
        served.call("imported", paths=[str(first)], cursor=served.news().cursor)

        cursor = served.news().cursor
        put(first, TRACE * 2)
        eventually(
            lambda: [(file.size, file.is_asked) for file in served.news(cursor).files] == [(2 * len(TRACE), False)]
        )
        put(tmp_path / "moved/sessions/2027/01/rollout-2.jsonl")
        put(tmp_path / "moved/archived_sessions/rollout-3.jsonl")
        served.wait_for("rollout-2.jsonl")
        served.wait_for("rollout-3.jsonl")
        shutil.move(tmp_path / "moved/sessions/2027", tmp_path / "away")
        served.wait_for("rollout-2.jsonl", Role.GONE)

        served.post("/v1/traces", TRACE, Content_Type="application/json")
        [received] = eventually(lambda: [file.path for file in served.news().files if file.origin == RECEIVED])
        served.call("imported", paths=[received], cursor=cursor)
        assert [stat.S_IMODE(path.stat().st_mode) for path in (*served.received.iterdir(), first)] == [0o400, 0o644]
        token = served.token

    with serving(tmp_path, variables=moved) as served:
        assert served.token == token
        served.wait_for("rollout-1.jsonl")
        assert not any(file.is_asked for file in served.news().files)
        served.call("remove", origins=["Codex"])
        assert served.read(first).status == 403

        subprocess.run([*RUNTREE, "serve", "--revoke"], env=environment(tmp_path), check=True, capture_output=True)
        assert served.call("news", cursor="").status == 401
        assert served.post("/api/pair", Authorization=f"Bearer {served.code}").status == 401

    holders = [path for path in tmp_path.rglob("*") if path.is_file() and b'"token"' in path.read_bytes()]
    assert [(path.name, stat.S_IMODE(path.stat().st_mode)) for path in holders] == [("pairing.json", 0o600)]
    assert (tmp_path / "errors").read_text() == ""


def test_a_code_is_good_only_for_a_while_after_its_first_use(tmp_path, monkeypatch):
    kept = Pairing(tmp_path)
    code = kept.code()
    assert kept.exchange(code) == kept.exchange(code) == kept.token() != code
    monkeypatch.setattr(pairing, "CODE_SECONDS", -1)
    assert kept.exchange(code) is None
    assert kept.code() != code


@pytest.mark.parametrize("flag", ["--port", "--grpc-port"])
def test_a_taken_port_is_one_clear_line(tmp_path, flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = [*RUNTREE, "serve", *FREE_PORTS, flag, str(port)]
        ended = subprocess.run(command, env=environment(tmp_path), capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (1, f"runtree: port {port} cannot be used: Address already in use\n")


def test_other_commands_do_not_wait_for_the_companions_libraries(tmp_path):
    script = "import sys, runtree.cli.main; print({'grpc', 'starlette', 'uvicorn', 'watchfiles'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], env=environment(tmp_path)) == b"set()\n"
