"""Keeps Chrome from compiling Python's interpreter loop over and over.

V8 optimises the loop for the indirect calls that it has seen, and starts again, up to ten times, when it meets another.
Page and worker run slow code meanwhile. It makes no such bets in a function that catches exceptions, so the loop is
given a handler that is never reached.
"""

from collections.abc import Iterator

_HEADER_BYTES = 8
_CODE_SECTION = 10
# try, i32.const 0, if, i32.const 0, throw 0, end, catch_all, end
IDLE_HANDLER = bytes.fromhex("0640 4100 0440 4100 0800 0b 19 0b")


def with_steady_loop(module: bytes) -> bytes:
    """Pyodide's WebAssembly, with the handler at the start of its longest function, which is the loop."""
    at = _HEADER_BYTES
    while module[at] != _CODE_SECTION:
        _, at = _sized(module, at + 1)
    code, after = _sized(module, at + 1)
    bodies = list(_bodies(code))
    loop = bodies.index(max(bodies, key=len))
    bodies[loop] = _with_handler(bodies[loop])
    code = _encoded(len(bodies)) + b"".join(_encoded(len(body)) + body for body in bodies)
    return module[: at + 1] + _encoded(len(code)) + code + module[after:]


def _bodies(code: bytes) -> Iterator[bytes]:
    count, at = _number(code, 0)
    for _ in range(count):
        body, at = _sized(code, at)
        yield body


def _with_handler(body: bytes) -> bytes:
    # The instructions come after the local variables, which are listed as pairs of a count and a type.
    pairs, at = _number(body, 0)
    for _ in range(2 * pairs):
        _, at = _number(body, at)
    return body[:at] + IDLE_HANDLER + body[at:]


def _sized(data: bytes, at: int) -> tuple[bytes, int]:
    """The bytes that follow their own length, and where they end."""
    size, start = _number(data, at)
    return data[start : start + size], start + size


def _number(data: bytes, at: int) -> tuple[int, int]:
    """An unsigned LEB128, and where it ends."""
    if data[at] < 128:
        return data[at], at + 1
    rest, end = _number(data, at + 1)
    return data[at] - 128 + 128 * rest, end


def _encoded(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([128 + number % 128]) + _encoded(number // 128)
