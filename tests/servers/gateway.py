"""Stands on loopback in front of a test server, to watch its calls and to make them go wrong."""

import http.client
import json
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.servers.launch import PROGRAMS

DROP = object()


@dataclass
class Call:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def writes(self):
        reads = ("/_search", "/_msearch", "/_mget", "/get", "/query")
        return self.method != "GET" and not self.path.partition("?")[0].endswith(reads)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        call = Call(self.command, self.path, dict(self.headers), body)
        self.server.calls.append(call)
        reply = self.server.meddle(call) or self.server.forward(call)
        if reply is DROP:
            self.close_connection = True
            return
        status, data = reply
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(data)

    do_POST = do_PUT = do_DELETE = do_GET  # noqa: N815

    def log_message(self, *arguments):
        pass


class Gateway(ThreadingHTTPServer):
    """`meddle` may answer a call in the server's place, with a status and a body or with `DROP`."""

    block_on_close = False

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self.meddle = lambda call: None
        self._port = port

    def forward(self, call):
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=60)) as server:
            kind = {"Content-Type": call.headers["Content-Type"]}
            try:
                server.request(call.method, call.path, call.body or None, kind)
                reply = server.getresponse()
                return reply.status, reply.read()
            except OSError:
                return DROP

    def handle_error(self, request, client_address):
        """A client that distrusts the certificate hangs up."""


@contextmanager
def gateway_to(server, certificate=None):
    with Gateway(server.port) as gateway:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            gateway.socket = context.wrap_socket(gateway.socket, server_side=True)
            gateway.url = gateway.url.replace("http:", "https:")
        threading.Thread(target=gateway.serve_forever, args=(0.01,), daemon=True).start()
        yield gateway
        gateway.shutdown()


def make_certificate(file, names="IP:127.0.0.1"):
    """One that signs itself, with its key beside it."""
    command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    files = [
        "-out",
        file,
        "-keyout",
        file.with_suffix(".key"),
        "-addext",
        f"subjectAltName={names}",
    ]
    subprocess.run(
        [PROGRAMS / "bin/openssl", *command.split(), *files], check=True, capture_output=True
    )
    return file
