"""`runtree record`: run a program, and keep the traces that its OpenTelemetry SDK sends."""

import argparse
import math
import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from runtree.cli.serve import default_data, tell
from runtree.views.common.figures import counted

NOT_FOUND, NOT_RUNNABLE, KILLED_BY = 127, 126, 128  # exit statuses, as a shell gives them

_PASSED_ON = {"SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2"}
_TYPED = {"SIGINT", "SIGQUIT"}  # a terminal sends these to the program itself
# Each would send the traces, or a backend's key, somewhere else.
_OVERRIDING = ("_ENDPOINT", "_HEADERS", "_CERTIFICATE", "_CLIENT_KEY", "_INSECURE")
_UNLESS_SET = {
    "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
    "OTEL_LOGS_EXPORTER": "otlp",
    "OTEL_METRICS_EXPORTER": "none",
    # Milliseconds. An SDK would otherwise hold spans back for five seconds.
    "OTEL_BSP_SCHEDULE_DELAY": "200",
    "OTEL_BLRP_SCHEDULE_DELAY": "200",
}
_NO_SPAN = (
    "no span came. The program must set up an OpenTelemetry SDK with an OTLP exporter, leave its endpoint to the "
    "environment, and flush it before it ends."
)


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "record",
        help="run a program and keep its OpenTelemetry traces",
        description="Run COMMAND with the OpenTelemetry variables set, keep its traces, and exit with its status.",
        usage="%(prog)s [-h] [-o FOLDER] -- COMMAND...",
    )
    parser.add_argument("-o", "--output", metavar="FOLDER", type=Path, help="default: the companion's, for the tab")
    parser.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND", help="the program and its arguments")
    parser.set_defaults(run=run, refuse=parser.error)


def run(arguments: argparse.Namespace) -> int:
    command = arguments.words[1:] if arguments.words[:1] == ["--"] else arguments.words
    if not command:
        arguments.refuse("name a program to run")

    from runtree.companion import received, service
    from runtree.companion.intake import Intake
    from runtree.companion.notices import Notices
    from runtree.companion.spool import Spool

    if arguments.output:
        spool, where = Spool(arguments.output, limit=math.inf), f"in {arguments.output}"
    elif folder := received.announced_folder():
        spool, where = Spool(folder), "in the running companion"
    else:
        spool = Spool(received.received_folder(default_data()))
        where = f"in {spool.folder}. No companion is running: `runtree open` shows them"
    intake = Intake(spool, Notices(tell).warn)
    with service.receiver(intake) as endpoint:
        try:
            status = _status_of(command, variables_for(endpoint, os.environ))
        except OSError as error:
            tell(f"{command[0]}: {error.strerror}")
            return NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_RUNNABLE
    tell(f"kept {counted(intake.spans, 'span')} {where}." if intake.spans else _NO_SPAN)
    return status


def variables_for(endpoint: str, given: Mapping[str, str]) -> dict[str, str]:
    kept = {
        name: value
        for name, value in given.items()
        if not (name.startswith("OTEL_EXPORTER_OTLP_") and name.endswith(_OVERRIDING))
    }
    # Spans must not go to a proxy.
    unproxied = ",".join(filter(None, [given.get("no_proxy") or given.get("NO_PROXY"), "127.0.0.1"]))
    ours = {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "OTEL_TRACES_EXPORTER": "otlp"}
    if "service.name=" not in given.get("OTEL_RESOURCE_ATTRIBUTES", ""):
        kept.setdefault("OTEL_SERVICE_NAME", Path.cwd().name)  # the run's project; otherwise "unknown_service"
    return _UNLESS_SET | kept | ours | ({} if unproxied.startswith("*,") else {"no_proxy": unproxied})


def _status_of(command: list[str], variables: dict[str, str]) -> int:
    def pass_on(number: int, _: object) -> None:
        if not (signal.Signals(number).name in _TYPED and _is_in_foreground()):
            process.send_signal(number)

    passed_on = [each for each in signal.Signals if each.name in _PASSED_ON]
    # One that is ignored, as under nohup, must still be so when the program starts and inherits it.
    heeded = [each for each in passed_on if signal.getsignal(each) != signal.SIG_IGN]
    early: list[int] = []
    with (
        _handling(heeded, lambda number, _: early.append(number)),
        subprocess.Popen(command, env=variables) as process,
        _handling(passed_on, pass_on),
    ):
        for number in early:
            process.send_signal(number)
        status = process.wait()
    return status if status >= 0 else KILLED_BY - status


@contextmanager
def _handling(signals: list[signal.Signals], handler: Callable[[int, object], None]) -> Iterator[None]:
    before = {each: signal.signal(each, handler) for each in signals}
    try:
        yield
    finally:
        for each, earlier in before.items():
            signal.signal(each, earlier)


def _is_in_foreground() -> bool:
    if os.name == "nt":
        return True
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:  # there is no terminal
        return False
