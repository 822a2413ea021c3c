# SPDX-License-Identifier: GPL-2.0
"""A server on loopback that checks requests against Pyroscope's API."""

import contextlib
import dataclasses
import gzip
import http.server
import re
import threading
import time
import urllib.parse

SERIES = re.compile(r"([\w./-]+)\{([^{}]*)\}", re.ASCII)


@dataclasses.dataclass
class Request:
    path: str
    headers: object
    body: bytes
    time: float
    name: str
    labels: dict
    start: int
    end: int
    status: int = 0


def parse(target, headers, body):
    """Raises an exception for anything but a valid POST /ingest."""
    url = urllib.parse.urlsplit(target)
    query = dict(urllib.parse.parse_qsl(url.query, strict_parsing=True))
    assert url.path.endswith("/ingest") and query["format"] == "pprof"
    assert int(query["from"]) < int(query["until"])
    assert "multipart" not in headers["Content-Type"] and gzip.decompress(body)
    name, labels = SERIES.fullmatch(query["name"]).groups()
    return Request(url.path, headers, body, time.monotonic(), name,
                   dict(pair.split("=", 1) for pair in labels.split(",")),
                   int(query["from"]), int(query["until"]))


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            request = parse(self.path, self.headers, body)
        except Exception as error:
            self.server.errors.append((self.path, error))
            raise
        status = request.status = self.server.answer(request)
        self.server.requests.append(request)
        if status is None:
            self.server.closing.wait()
            return
        text = b"" if status == 200 else b"not \x1b[31mnow\nsecond line"
        self.send_response(status)
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", len(text))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    """Refuses connections until it is opened.

    `answer(request)` gives the status, or None to keep the client waiting.
    """

    def __init__(self, tls):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.answer = lambda request: 200
        self.headers = {}
        self.requests = []
        self.errors = []
        self.closing = threading.Event()
        self.thread = threading.Thread(target=self.serve_forever, args=[0.02])

    def open(self):
        self.server_activate()
        self.thread.start()

    @property
    def taken(self):
        assert not self.errors
        return [each for each in self.requests if each.status == 200]


@contextlib.contextmanager
def pyroscope(opened=True, tls=None):
    with Server(tls) as server:
        if opened:
            server.open()
        try:
            yield server
        finally:
            server.closing.set()
            if server.thread.is_alive():
                server.shutdown()
    assert not server.errors
