"""The companion as a whole, and the receiver alone. Each runs in other threads for as long as its block lasts."""

import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from starlette.applications import Starlette

from runtree.companion import otlp_grpc, otlp_http
from runtree.companion.api import Api
from runtree.companion.intake import Intake
from runtree.companion.listening import LOOPBACK, PortError, bound, serving
from runtree.companion.notices import Notices
from runtree.companion.origins import Origins
from runtree.companion.pairing import Pairing
from runtree.companion.received import announced, received_folder
from runtree.companion.relay import relay
from runtree.companion.spool import Spool
from runtree.companion.watching import watch
from runtree.model.companion import Key


@dataclass(frozen=True)
class Running:
    otlp: str
    grpc: str
    pair: str
    received: str


@contextmanager
def companion(
    data: Path, paths: Sequence[Path], ports: tuple[int, int], tell: Callable[[str], None], *, may_move: bool = False
) -> Iterator[Running]:
    """Run the companion while the block lasts.

    `ports` are for HTTP and gRPC. A taken one is a PortError, or with `may_move` is told of and replaced.

    Several companions can share `data`. Each then sees what the others receive.
    """
    notices, pairing, spool = Notices(tell), Pairing(data), Spool(received_folder(data))
    spool.sweep()
    intake, origins = Intake(spool, notices.warn), Origins(data, spool.folder, paths)

    with ExitStack() as stack:
        listener = stack.enter_context(_listener(ports[0], "HTTP", notices.warn if may_move else None))
        # gRPC takes no socket, and would write its own complaint of a taken port to the terminal.
        with _listener(ports[1], "gRPC", notices.warn if may_move else None) as trial:
            grpc_port = trial.getsockname()[1]
        stack.enter_context(otlp_grpc.serving(intake, grpc_port))
        port = listener.getsockname()[1]
        api = Api(port, pairing, origins, spool, notices)
        app = Starlette(routes=[*otlp_http.routes(intake), api.mount()])
        code = Key(port, pairing.code())
        stack.enter_context(serving(app, listener, partial(watch, origins, notices.warn), api.release_at_the_end))
        stack.enter_context(announced(spool.folder, port))
        yield Running(f"http://{LOOPBACK}:{port}", f"{LOOPBACK}:{grpc_port}", str(code), str(spool.folder))


@contextmanager
def receiver(intake: Intake) -> Iterator[str]:
    """Yields an endpoint, on a free port, that takes OTLP over both HTTP and gRPC."""
    with bound(0) as front, bound(0) as listener, otlp_grpc.serving(intake, 0) as grpc_port:
        relaying = partial(relay, front, listener.getsockname()[1], grpc_port)
        endpoint = f"http://{LOOPBACK}:{front.getsockname()[1]}"
        with serving(Starlette(routes=otlp_http.routes(intake)), listener, relaying):
            yield endpoint


def _listener(port: int, protocol: str, tell_of_move: Callable[[str], None] | None) -> socket.socket:
    try:
        return bound(port)
    except PortError as error:
        if tell_of_move is None:
            raise
        listener = bound(0)
        tell_of_move(f"{error}. OTLP over {protocol} is received on port {listener.getsockname()[1]} instead.")
        return listener
