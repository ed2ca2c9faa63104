"""A relay on loopback, in front of the test's own server, that loses what it is told to."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


@contextmanager
def unreliable(url, request_start, *, after):
    """The first request that starts so loses its reply after so many bytes. Yields address and log."""
    sent, broken = bytearray(), []

    class Relay(socketserver.BaseRequestHandler):
        allowed = None

        def handle(self):
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as upstream, suppress(OSError):
                threading.Thread(target=self.forward, args=[upstream], daemon=True).start()
                while chunk := upstream.recv(2**16):
                    self.request.sendall(chunk[: self.allowed])
                    if self.allowed is not None and (left := self.allowed - len(chunk)) <= 0:
                        return self.request.shutdown(socket.SHUT_RDWR)
                    self.allowed = None if self.allowed is None else left
            return None

        def forward(self, upstream):
            with suppress(OSError):
                while chunk := self.request.recv(2**16):
                    sent.extend(chunk)
                    if chunk.startswith(request_start) and not broken:
                        broken.append(chunk)
                        self.allowed = after
                    upstream.sendall(chunk)
                upstream.shutdown(socket.SHUT_WR)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_address[1]}", sent
        relay.shutdown()
    assert broken, "the request never came"
