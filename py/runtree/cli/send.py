"""`runtree send`: runs to an OTLP/HTTP endpoint."""

import argparse
import asyncio
import os
import ssl
import sys
import urllib.request
from functools import partial
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import URLError

from runtree.cli.export import add_options, options_of, prepared
from runtree.cli.inputs import CommandError, add_reading_options, chosen
from runtree.formats.otlp.export import BATCH_SPANS, JSON, PROTOBUF, write_batches
from runtree.sending.client import send
from runtree.sending.delivery import Delivery
from runtree.sending.endpoint import EndpointError
from runtree.sending.environment import FOR_TRACES, GENERAL, Environment
from runtree.sending.transport import REPLY_LIMIT, Reply, Request, UnreachedError
from runtree.views.export.targets import OTLP

HEADERS_VARIABLE = f"{GENERAL}HEADERS"
_ENCODINGS = {"protobuf": PROTOBUF, "json": JSON}


def add_command(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("send", description="Send runs to a tracing backend, as OTLP over HTTP.")
    parser.epilog = f"The {FOR_TRACES}* and {GENERAL}* variables are read too. An option wins over them."
    parser.add_argument("--endpoint", metavar="URL", help="such as http://localhost:4318; there is no default")
    parser.add_argument(
        "-H",
        "--header",
        action="append",
        default=[],
        metavar="'NAME: VALUE'",
        help=f"may be repeated; {HEADERS_VARIABLE} is read too, and keeps secrets out of the shell's history",
    )
    parser.add_argument("--encoding", choices=_ENCODINGS, help="default: protobuf")
    parser.add_argument("--batch-size", type=_positive, default=BATCH_SPANS, metavar="N", help="spans in a request")
    add_options(parser, OTLP.choices)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
    add_reading_options(parser)
    parser.set_defaults(run=lambda arguments: asyncio.run(_run(arguments, parser)))


async def post(request: Request, context: ssl.SSLContext | None = None) -> Reply:
    """Posts one request, as the transport for `send`. It blocks, because the command has nothing else to do."""
    outgoing = urllib.request.Request(request.url, request.body, dict(request.headers))
    opener = urllib.request.build_opener(_EveryStatus, urllib.request.HTTPSHandler(context=context))
    try:
        with opener.open(outgoing, timeout=request.timeout) as reply:
            body = reply.read(REPLY_LIMIT + 1)
            if reply.length and len(body) <= REPLY_LIMIT:
                raise OSError("the reply was cut short")
            return Reply(reply.status, {name.lower(): value for name, value in reply.headers.items()}, body)
    except URLError as error:  # urllib raises this only until the request is written
        raise UnreachedError(str(error.reason)) from error
    except UnicodeError as error:
        raise UnreachedError(str(error)) from error
    except HTTPException as error:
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


def _tls_context(environment: Environment) -> ssl.SSLContext | None:
    authority, chain, key = map(environment.get, ("CERTIFICATE", "CLIENT_CERTIFICATE", "CLIENT_KEY"))
    if not (authority or chain):
        return None
    try:
        context = ssl.create_default_context(cafile=authority.value if authority else None)
        if chain:
            context.load_cert_chain(chain.value, key.value if key else None)
    except OSError as error:
        named = ", ".join(f"{each.name}={each.value}" for each in (authority, chain, key) if each)
        raise CommandError(f"{named}: cannot be loaded: {error}") from error
    return context


async def _run(arguments: argparse.Namespace, parser: argparse.ArgumentParser) -> int:
    environment, options = Environment(os.environ), options_of(arguments, OTLP)
    if not (arguments.endpoint or environment.get("ENDPOINT")):
        parser.error(f"name the receiver with --endpoint, or in {FOR_TRACES}ENDPOINT")
    try:
        endpoint = environment.endpoint(arguments.endpoint, arguments.header)
        encoding = _ENCODINGS.get(arguments.encoding)
        content_type = encoding or environment.content_type(has_own_endpoint=bool(arguments.endpoint))
    except EndpointError as error:
        raise CommandError(str(error)) from error
    transport = partial(post, context=_tls_context(environment))
    batches = write_batches(
        prepared(chosen(arguments), options),
        content=options.content,
        call_spans=options.call_spans,
        content_type=content_type,
        size=arguments.batch_size,
    )
    delivery = await send(list(batches), endpoint, transport, asyncio.sleep, _show_progress)
    for warning in delivery.warnings:
        print(f"runtree: warning: {warning}", file=sys.stderr)
    if delivery.error:
        raise CommandError(f"{delivery.error}; {delivery.summary}")
    print(delivery.summary)
    return 0 if delivery.is_accepted else 1


def _show_progress(delivery: Delivery) -> None:
    if delivery.waiting:
        print(f"runtree: {delivery.waiting}", file=sys.stderr)
    elif sys.stderr.isatty():
        print(f"{delivery.answered:,} of {delivery.total:,}", end="\r", file=sys.stderr, flush=True)
