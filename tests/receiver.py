"""A small OTLP/HTTP receiver on the loopback interface."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = None
SILENCE = "until the receiver is shut down"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.received.append((self.path, self.headers, body))
        answer = self.server.answers.pop(0) if self.server.answers else (200, {}, {})
        if answer is SILENCE:
            self.server.is_over.wait()
        elif answer is not HANG_UP:
            status, headers, body = answer
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_GET = do_POST  # noqa: N815

    def log_message(self, *_):
        pass


@contextmanager
def receiver(*answers):
    """Gives these answers, each a status, headers and JSON or bytes, and after them success. It allows no CORS."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answers, server.received, server.url = list(answers), [], f"http://127.0.0.1:{server.server_port}"
        server.is_over = threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.is_over.set()
            server.shutdown()
