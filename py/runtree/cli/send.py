"""`runtree send`: runs to an OTLP/HTTP endpoint."""

import argparse
import asyncio
import os
import sys
import urllib.request
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import URLError

from runtree.cli.export import add_options, options_of, prepared_runs
from runtree.cli.inputs import CommandError
from runtree.formats.otlp.endpoint import Endpoint, EndpointError, header_lines_of
from runtree.formats.otlp.export import BATCH_SPANS, JSON, PROTOBUF, write_batches
from runtree.formats.otlp.sending import REPLY_LIMIT, TIMEOUT_SECONDS, Delivery, Reply, Request, send
from runtree.views.export.targets import OTLP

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
    add_options(parser, OTLP.choices)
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
    endpoint, options = _endpoint(arguments), options_of(arguments, OTLP)
    batches = write_batches(
        await prepared_runs(arguments.paths, options),
        content=options.content,
        call_spans=options.call_spans,
        content_type=_ENCODINGS[arguments.encoding],
        size=arguments.batch_size,
    )
    delivery = await send(list(batches), endpoint, post, asyncio.sleep, _show_progress)
    for warning in delivery.warnings:
        print(f"runtree: warning: {warning}", file=sys.stderr)
    if delivery.error:
        raise CommandError(f"{delivery.error}; {delivery.summary}")
    print(delivery.summary)
    return 1 if delivery.rejected else 0


def _show_progress(delivery: Delivery) -> None:
    if delivery.waiting:
        print(f"runtree: {delivery.waiting}", file=sys.stderr)
    elif delivery.unsent and sys.stderr.isatty():
        print(f"{delivery.total - delivery.unsent:,} of {delivery.total:,}", end="\r", file=sys.stderr, flush=True)
