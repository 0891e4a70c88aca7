"""A loopback relay in front of a real node. It can demand TLS and a password, and spoil replies."""

import json
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Relay(ThreadingHTTPServer):
    def __init__(self, node, tls):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.node = node
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        # Given a request and a function that passes a body on, returns a status and a reply.
        self.meddle = lambda request, forward: forward(request.body)

    def handle_error(self, *_):
        pass  # clients that give up


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply = self.server.meddle(self, self.forward)
        text = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def forward(self, body):
        with closing(HTTPConnection("127.0.0.1", self.server.node.port)) as connection:
            connection.request(self.command, self.path, body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            return reply.status, json.load(reply)

    def log_message(self, *_):
        pass


@contextmanager
def relayed(node, tls=None):
    with Relay(node, tls) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.02]).start()
        try:
            yield relay
        finally:
            relay.shutdown()
