import re
import signal
import subprocess
import sys

import pytest

from runtree.cli.record import variables_for
from runtree.packaging import CHECKOUT
from tests.companion import RUNTREE, environment, eventually, serving
from tests.library import Library

AGENT = [sys.executable, "-m", "tests.traced_agent"]


def record(home, *words):
    command = [*RUNTREE, "record", *map(str, words)]
    return subprocess.run(command, env=environment(home), capture_output=True, text=True, input="")


def test_a_program_that_exports_over_grpc_is_kept_in_a_folder(tmp_path):
    ended = record(tmp_path, "-o", tmp_path / "out", "--", *AGENT, "grpc")
    assert (ended.returncode, ended.stdout) == (0, "Go by train\n")
    assert ended.stderr.endswith(f"runtree: kept 6 spans in {tmp_path / 'out'}.\n")
    [full] = Library(tmp_path / "out").full_runs()
    assert (full.run.title, full.run.totals.tool_calls) == ("Plan a trip over grpc", 2)


def test_a_program_that_exports_over_http_reaches_the_running_companion(tmp_path):
    with serving(tmp_path, "--data", tmp_path / "unusual") as served:
        assert record(tmp_path, "--", *AGENT, "http").stderr.endswith("kept 6 spans in the running companion.\n")
        assert eventually(served.roles)
    assert [full.run.title for full in Library(served.received).full_runs()] == ["Plan a trip over http"]


def test_the_manuals_program_works(tmp_path):
    [program] = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/guide/own-agent.md").read_text(), re.DOTALL)
    assert "No companion is running" in record(tmp_path, "--", sys.executable, "-c", program).stderr
    [full] = Library(*tmp_path.rglob("received")).full_runs()
    assert (full.run.title, full.run.totals.tool_calls) == ("Plan a trip to Vienna", 1)


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [
        (["sh", "-c", 'exit "$2"', "-o", "--", "7"], 7, "runtree: no span came."),
        (["no-such-program"], 127, "runtree: no-such-program: No such file"),
        ([], 2, "name a program"),
    ],
)
def test_the_exit_status_is_passed_on(tmp_path, command, status, said):
    ended = record(tmp_path, "--", *command)
    assert (ended.returncode, said in ended.stderr) == (status, True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_passed_on(tmp_path, number):
    program = "import signal, time; signal.signal(2, signal.SIG_DFL); print(flush=True); time.sleep(60)"
    # Tests that run in a shell's background inherit an ignored SIGINT.
    runtree = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {RUNTREE[-1]}"
    command = [sys.executable, "-c", runtree, "record", "--", sys.executable, "-c", program]
    with subprocess.Popen(
        command, env=environment(tmp_path), stdout=subprocess.PIPE, start_new_session=True
    ) as process:
        process.stdout.readline()
        process.send_signal(number)
    assert process.returncode == 128 + number


@pytest.mark.parametrize("moment", ["popen(*given, **named), stop()", "stop(), popen(*given, **named)"])
def test_a_signal_that_comes_while_the_program_is_starting_is_passed_on(tmp_path, moment):
    script = f"""
import signal, subprocess, sys
from runtree.cli.main import main
popen, stop = subprocess.Popen, lambda: signal.raise_signal(signal.SIGTERM)
subprocess.Popen = lambda *given, **named: next(filter(None, [{moment}]))
sys.exit(main(["record", "--", "sleep", "5"]))
"""
    assert subprocess.run([sys.executable, "-c", script], env=environment(tmp_path)).returncode == 128 + signal.SIGTERM


def test_a_program_under_nohup_still_ignores_a_hangup(tmp_path):
    command = ["nohup", *RUNTREE, "record", "--", "sh", "-c", "kill -HUP $$; exit 7"]
    assert subprocess.run(command, env=environment(tmp_path), capture_output=True, input=b"").returncode == 7


def test_the_service_is_named_after_the_folder_unless_it_has_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = [{}, {"OTEL_SERVICE_NAME": "shop"}, {"OTEL_RESOURCE_ATTRIBUTES": "a=b,service.name=shop"}]
    assert [variables_for("ours", each).get("OTEL_SERVICE_NAME") for each in given] == [tmp_path.name, "shop", None]


def test_a_backend_in_the_environment_gets_nothing():
    given = {
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "https://backend.example",
        "OTEL_EXPORTER_OTLP_HEADERS": "key=invented",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc",
        "NO_PROXY": "intranet",
    }
    variables = variables_for("ours", given)
    exporting = {name: value for name, value in variables.items() if name.startswith("OTEL_EXPORTER")}
    assert exporting == {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc", "OTEL_EXPORTER_OTLP_ENDPOINT": "ours"}
    assert variables["no_proxy"] == "intranet,127.0.0.1"
