# SPDX-License-Identifier: GPL-2.0
"""A server on loopback with Pyroscope's two endpoints and default limits.

The rules are those of its distributor, its validation package and its
converters of pprof and OTLP.
"""

import collections
import contextlib
import dataclasses
import gzip
import http.server
import re
import threading
import time
import urllib.parse

from protobuf_wire import read_otlp, read_pprof

SERIES = re.compile(r"([\w./-]+)\{([^{}]*)\}", re.ASCII)
OTLP_PATH = "/v1development/profiles"
MIB = 1 << 20


@dataclasses.dataclass
class Limits:
    rate: float = 4 * MIB
    burst: int = 2 * MIB
    body: int = 256 * MIB
    profile_size: int = 4 * MIB
    samples: int = 16000
    labels: int = 30
    label_length: int = 2048
    age: int = 3600


@dataclasses.dataclass
class Request:
    path: str
    headers: object
    body: bytes
    time: float
    size: int
    profiles: list
    name: str = ""
    labels: dict = dataclasses.field(default_factory=dict)
    start: int = 0
    end: int = 0
    status: int = 0

    @property
    def is_otlp(self):
        return self.path.endswith(OTLP_PATH)


def parse(target, headers, body):
    """Raises an exception for anything but a well-formed request."""
    url = urllib.parse.urlsplit(target)
    data = gzip.decompress(body)
    request = Request(url.path, headers, body, time.monotonic(), len(data), [])
    if request.is_otlp:
        assert headers["Content-Type"] == "application/x-protobuf"
        assert headers["Content-Encoding"] == "gzip" and not url.query
        request.profiles = read_otlp(data)
        return request
    query = dict(urllib.parse.parse_qsl(url.query, strict_parsing=True))
    assert url.path.endswith("/ingest") and query["format"] == "pprof"
    assert "multipart" not in headers["Content-Type"]
    request.profiles = [read_pprof(data)]
    request.start, request.end = int(query["from"]), int(query["until"])
    assert request.start < request.end
    request.name, labels = SERIES.fullmatch(query["name"]).groups()
    request.labels = dict(pair.split("=", 1)
                          for pair in labels.split(",") if labels)
    return request


def profile_type(request, profile):
    """What a query selects, and the factor for a sample's last value."""
    kind, period = profile.types[-1], profile.period_type
    if not request.is_otlp:
        names = [each.split(":")[0] for each in profile.types]
        name = "wall" if "wall" in names else \
            "process_cpu" if "cpu" in " ".join(names) else names[-1]
    elif (kind, period) == ("samples:count", "cpu:nanoseconds"):
        return f"process_cpu:{period}:{period}", profile.period
    elif (kind, profile.period) == ("off_cpu:nanoseconds", 0):
        name = "off_cpu"
    else:
        name = period.split(":")[0] if profile.period else ""
    return f"{name}:{kind}:{period}", 1


def series_labels(request, profile, sample):
    added = {"__name__": profile_type(request, profile)[0].split(":")[0],
             "__delta__": "false",
             "__otel__" if request.is_otlp else "pyroscope_spy": "true",
             "service_name": request.name or profile.labels["service.name"]}
    return added | request.labels | profile.labels | sample.labels


def find_fault(request, profile, limits):
    """Why validation refuses the profile, or None."""
    if not -600 < time.time() - profile.time / 1e9 < limits.age:
        return "profile is outside of ingestion window"
    if request.size > limits.profile_size:
        return "the profile exceeds the size limit"
    if len(profile.samples) > limits.samples:
        return "the profile exceeds the samples count limit"
    if "-" in " ".join(profile.types):
        return "sample type contains -"
    for sample in profile.samples:
        if len(sample.values) != len(profile.types):
            return "sample value length mismatch"
        labels = series_labels(request, profile, sample)
        if len(labels) > limits.labels or not labels["__name__"]:
            return "invalid labels"
        if any(len(str(value).encode()) > limits.label_length
               for value in labels.values()):
            return "label value too long"
    return None


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            request = parse(self.path, self.headers, body)
        except Exception as error:
            self.server.errors.append((self.path, error))
            raise
        status = self.server.answer(request)
        text = b"" if status == 200 else b"not \x1b[31mnow\nsecond line"
        if isinstance(status, tuple):
            status, text = status
        elif status == 200:
            status, text = self.server.enforce(request)
        request.status = status
        self.server.requests.append(request)
        if status is None:
            self.server.closing.wait()
            return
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

    `answer(request)` gives a status, a status and a body, or None to keep the
    client waiting. After a plain 200 the limits apply.
    """

    def __init__(self, tls):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.answer = lambda request: 200
        self.limits = Limits()
        self.spent = 0, time.monotonic()
        self.headers = {}
        self.requests = []
        self.errors = []
        self.closing = threading.Event()
        self.thread = threading.Thread(target=self.serve_forever, args=[0.02])

    def open(self):
        self.server_activate()
        self.thread.start()

    def enforce(self, request):
        limits = self.limits
        if len(request.body) > limits.body:
            return 413, b"request body too large"
        spent, since = self.spent
        spent = max(spent - (request.time - since) * limits.rate, 0)
        if spent + request.size > limits.burst:
            return 429, b"push rate limit exceeded"
        self.spent = spent + request.size, request.time
        for profile in request.profiles:
            if fault := find_fault(request, profile, limits):
                return 400 if request.is_otlp else 422, fault.encode()
        return 200, b""

    def query(self):
        """Weights by profile type and stack, of all that was taken.

        Of the profiles with one series and millisecond, only the first counts.
        """
        first, found = {}, collections.defaultdict(collections.Counter)
        for request in self.taken:
            for profile in request.profiles:
                kind, factor = profile_type(request, profile)
                for sample in profile.samples:
                    key = (kind, profile.time // 10**6,
                           *series_labels(request, profile, sample).items())
                    if first.setdefault(key, profile) is profile:
                        found[kind][sample.stack] += sample.values[-1] * factor
        return found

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
