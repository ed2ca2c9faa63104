"""Many requests at once, of which only a few are at work.

The web server has hundreds of threads, so that a slow client keeps nobody waiting. A request needs a turn to
run the application, and gives it up, with its database connection, while it waits for its client. So the
number of turns bounds the connections and the memory, however many uploads and downloads are under way.
A request that has brought files, or needs a bucket, changes to turns of a second kind. So neither a rush of
uploads nor a silent bucket keeps pages waiting.
"""

import math
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from wsgiref.types import InputStream, StartResponse, WSGIApplication, WSGIEnvironment

from django.db import connection

from assessment.common.middleware import TAKE_TURN, TUS_BYTES, stamp_arrival
from assessment.storage import store

TURNS = 8


class _Turn:
    """One request's use of the turns."""

    def __init__(self, turns: threading.Semaphore, file_turns: threading.Semaphore) -> None:
        self._turns, self._file_turns = turns, file_turns
        self._held: threading.Semaphore | None = None

    def take(self) -> None:
        if self._held is None:
            self._turns.acquire()
            self._held = self._turns

    def expect_files(self) -> None:
        """From its next turn on, the request takes those for files."""
        self._turns = self._file_turns

    def change_to_files(self) -> None:
        if self._held is self._file_turns:
            return
        if not self._file_turns.acquire(blocking=False):
            # It must not keep the database locked for longer.
            if connection.in_atomic_block:
                return
            self.give_up()
            self._file_turns.acquire()
        self._release()
        self._held = self._file_turns

    def _release(self) -> None:
        if self._held:
            self._held.release()
        self._held = None

    def give_up(self) -> None:
        # Closing the connection would undo a transaction that is under way.
        if connection.in_atomic_block:
            return
        try:
            connection.close()
        finally:
            self._release()


class _Body:
    """A request's body. The turn is given up from its first byte to its last."""

    def __init__(self, stream: InputStream, length: float, turn: _Turn) -> None:
        self._stream, self._left, self._turn = stream, length, turn

    def read(self, size: int) -> bytes:
        return self._receive(self._stream.read, size)

    def readline(self, size: int) -> bytes:
        return self._receive(self._stream.readline, size)

    def _receive(self, read: Callable[[int], bytes], size: int) -> bytes:
        self._turn.give_up()
        chunk = b""
        # A client that has gone, or has fallen silent, has sent a body that ends too soon.
        with suppress(OSError):
            if self._left > 0:
                chunk = read(size)
        self._left = self._left - len(chunk) if chunk else 0
        if self._left <= 0:
            self._turn.take()
        return chunk


def taking_turns(application: WSGIApplication) -> WSGIApplication:
    turns, file_turns = threading.Semaphore(TURNS), threading.Semaphore(TURNS)

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        stamp_arrival(environ)
        turn, length = _Turn(turns, file_turns), environ.get("CONTENT_LENGTH") or ""
        if length.isdecimal() and int(length):
            environ["wsgi.input"] = _Body(environ["wsgi.input"], int(length), turn)
        elif "HTTP_TRANSFER_ENCODING" in environ:
            environ["wsgi.input"] = _Body(environ["wsgi.input"], math.inf, turn)
        environ[TAKE_TURN] = turn.take
        turn.take()
        if environ.get("CONTENT_TYPE", "").startswith(("multipart/form-data", TUS_BYTES)):
            turn.expect_files()
        outer = store.before_waiting.set(turn.change_to_files)
        try:
            return application(environ, start_response)
        finally:
            store.before_waiting.reset(outer)
            # The reply is sent after this, so a slow download holds no turn.
            turn.give_up()

    return serve
