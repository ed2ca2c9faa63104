"""A relay on loopback, in front of the test's own server, that loses what it is told to."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


@contextmanager
def unreliable(url, request_start, *, after, in_request=False, mended=None):
    """The first request that starts so loses its reply after so many bytes. Yields address and log.

    With `in_request`, it is the request that is cut. Nothing then gets through until `mended` is set.
    """
    sent, broken = bytearray(), []

    class Relay(socketserver.BaseRequestHandler):
        allowed = None

        def handle(self):
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as upstream, suppress(OSError):
                threading.Thread(target=self.forward, args=[upstream], daemon=True).start()
                while chunk := upstream.recv(2**16):
                    if not self.passes_on(chunk, self.request, may_cut=not in_request):
                        return

        def forward(self, upstream):
            with suppress(OSError):
                while chunk := self.request.recv(2**16):
                    if broken and self.allowed is None and mended and not mended.is_set():
                        self.request.shutdown(socket.SHUT_RDWR)
                        break
                    sent.extend(chunk)
                    if chunk.startswith(request_start) and not broken:
                        broken.append(chunk)
                        self.allowed = after
                    if not self.passes_on(chunk, upstream, may_cut=in_request):
                        break
                upstream.shutdown(socket.SHUT_WR)

        def passes_on(self, chunk, target, *, may_cut):
            if not may_cut or self.allowed is None:
                target.sendall(chunk)
                return True
            target.sendall(chunk[: self.allowed])
            self.allowed -= len(chunk)
            if self.allowed <= 0:
                self.request.shutdown(socket.SHUT_RDWR)
            return self.allowed > 0

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_address[1]}", sent
        relay.shutdown()
    assert broken, "the request never came"
