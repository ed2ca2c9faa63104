"""Gunicorn's settings, for `gunicorn --config python:calbc.web_server`."""

import os
import socket
import struct
import sys
from contextlib import suppress
from typing import Any

from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker

_CLIENT_TIMEOUT = int(os.environ.get("CALBC_CLIENT_TIMEOUT") or 120)

wsgi_app = "calbc.wsgi"
worker_class = "calbc.web_server.Worker"
workers = 2
# A thread for each client; `calbc.turns` lets only a few work at once. An upload has a socket and a file
# open, and this many stay below the usual limit of 1,024 open files.
threads = 400
# Little more than the threads, so that a full process leaves new clients to the other.
worker_connections = 450
control_socket_disable = True
# Django is loaded once, and the processes share its memory.
preload_app = True


class Worker(ThreadWorker):
    def handle(self, conn: Any) -> Any:
        """Serve one request, in a thread of its own. The result says whether the connection stays open."""
        _limit_silence(conn.sock)
        stays_open = super().handle(conn)
        if not stays_open:
            _hang_up(conn.sock)
        return stays_open


def _limit_silence(client: socket.socket) -> None:
    """Gunicorn would wait for ever for a client that has vanished, and it resets Python's own timeout."""
    with suppress(OSError):
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            client.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", _CLIENT_TIMEOUT, 0))


def _hang_up(client: socket.socket) -> None:
    """Discard what the client still sends, so that it gets to read an early refusal.

    Gunicorn does so too, but in its main thread, where each slow client stops all new requests for seconds.
    """
    with suppress(OSError):
        close_graceful(client.dup(), timeout=_CLIENT_TIMEOUT, max_drain=sys.maxsize)
        client.shutdown(socket.SHUT_RD)
