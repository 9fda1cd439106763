"""`runtree send`: runs to an OTLP/HTTP endpoint."""

import argparse
import asyncio
import os
import sys
import urllib.request
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import URLError

from runtree.cli.inputs import CommandError, imported
from runtree.formats.otlp.endpoint import Endpoint, EndpointError, header_lines_of
from runtree.formats.otlp.export import BATCH_SPANS, JSON, PROTOBUF, write_batches
from runtree.formats.otlp.sending import REPLY_LIMIT, TIMEOUT_SECONDS, Delivery, Reply, Request, send
from runtree.store.reading import everything, full_runs

HEADERS_VARIABLE = "OTEL_EXPORTER_OTLP_HEADERS"
_ENCODINGS = {"protobuf": PROTOBUF, "json": JSON}


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("send", help="send runs to a tracing backend, as OTLP over HTTP")
    parser.add_argument("--endpoint", required=True, metavar="URL", help="such as http://localhost:4318")
    parser.add_argument(
        "-H",
        "--header",
        action="append",
        default=[],
        metavar="'NAME: VALUE'",
        help=f"may be repeated; {HEADERS_VARIABLE} is read too, and keeps secrets out of the shell's history",
    )
    parser.add_argument("--encoding", choices=_ENCODINGS, default="protobuf", help="default: %(default)s")
    parser.add_argument("--batch-size", type=_positive, default=BATCH_SPANS, metavar="N", help="spans in a request")
    parser.add_argument("--content", action="store_true", help="include prompts, answers, arguments and results")
    parser.add_argument("--call-spans", action="store_true", help="write model and tool calls as child spans")
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
    parser.set_defaults(run=lambda arguments: asyncio.run(_run(arguments)))


async def post(request: Request) -> Reply:
    """A transport for `send`. It blocks, because the command has nothing else to do."""
    outgoing = urllib.request.Request(request.url, request.body, dict(request.headers))
    try:
        with urllib.request.build_opener(_EveryStatus).open(outgoing, timeout=TIMEOUT_SECONDS) as reply:
            headers = {name.lower(): value for name, value in reply.headers.items()}
            return Reply(reply.status, headers, reply.read(REPLY_LIMIT + 1))
    except URLError as error:
        raise OSError(str(error.reason)) from error
    except (HTTPException, UnicodeError) as error:
        raise OSError(str(error)) from error


class _EveryStatus(urllib.request.HTTPErrorProcessor):
    """Hands over each reply as it came. urllib would follow a redirect, and carry the headers to any host."""

    def http_response(self, request: urllib.request.Request, response: HTTPResponse) -> HTTPResponse:
        return response

    https_response = http_response


def _positive(word: str) -> int:
    if not word.isdecimal() or int(word) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(word)


def _endpoint(arguments: argparse.Namespace) -> Endpoint:
    try:
        lines = header_lines_of(os.environ.get(HEADERS_VARIABLE, ""))
        return Endpoint.parse(arguments.endpoint, lines + arguments.header)
    except EndpointError as error:
        raise CommandError(str(error)) from error


async def _run(arguments: argparse.Namespace) -> int:
    endpoint = _endpoint(arguments)
    async with imported(arguments.paths) as database:
        runs = await full_runs(database, (await everything(database)).runs, with_content=arguments.content)
    batches = write_batches(
        runs,
        content=arguments.content,
        call_spans=arguments.call_spans,
        content_type=_ENCODINGS[arguments.encoding],
        size=arguments.batch_size,
    )
    delivery = await send(list(batches), endpoint, post, asyncio.sleep, _show_progress)
    for warning in delivery.warnings:
        print(f"runtree: warning: {warning}", file=sys.stderr)
    if delivery.error:
        raise CommandError(f"{delivery.error}; {_summary(delivery)}")
    print(_summary(delivery))
    return 1 if delivery.rejected else 0


def _show_progress(delivery: Delivery) -> None:
    if delivery.waiting:
        print(f"runtree: {delivery.waiting}", file=sys.stderr)
    elif delivery.unsent and sys.stderr.isatty():
        print(f"{delivery.total - delivery.unsent:,} of {delivery.total:,}", end="\r", file=sys.stderr, flush=True)


def _summary(delivery: Delivery) -> str:
    rest = {"rejected": delivery.rejected, "not sent": delivery.unsent}
    accepted = f"{delivery.accepted:,} of {delivery.total:,} spans accepted"
    return ", ".join([accepted, *(f"{count:,} {fate}" for fate, count in rest.items() if count)])
