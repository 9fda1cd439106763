"""One port for both kinds of OTLP.

An SDK's exporters for HTTP and for gRPC read the same variable, and `runtree record` cannot know which a program uses.
"""

import asyncio
import socket
from contextlib import closing, suppress

from runtree.companion.listening import LOOPBACK

_HTTP2_START = b"PRI"
_PIECE_BYTES = 2**16


async def relay(listener: socket.socket, http_port: int, grpc_port: int) -> None:
    async def connect(from_sender: asyncio.StreamReader, to_sender: asyncio.StreamWriter) -> None:
        # A sender may go at any moment, and those that remain are cancelled at the end.
        with closing(to_sender), suppress(ConnectionError, EOFError, asyncio.CancelledError):
            start = await from_sender.readexactly(len(_HTTP2_START))
            port = grpc_port if start == _HTTP2_START else http_port
            from_receiver, to_receiver = await asyncio.open_connection(LOOPBACK, port)
            to_receiver.write(start)
            await asyncio.gather(_copy(from_sender, to_receiver), _copy(from_receiver, to_sender))

    with closing(await asyncio.start_server(connect, sock=listener)):
        await asyncio.Event().wait()


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(ConnectionError):
        while piece := await reader.read(_PIECE_BYTES):
            writer.write(piece)
            await writer.drain()
