"""The rows of a Parquet file, as `decoder` gives them from its own process."""

import atexit
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, Any, cast

from harmonizer.core.problems import InputError, quoted, refusal
from harmonizer.disk.streams import Stream, check_spooled_size, oversized
from harmonizer.formats.parquet import decoder as parquet_decoder
from harmonizer.formats.parquet.decoder import MAX_MEMORY, read_frame, write_frame
from harmonizer.formats.shared.json.records import Record

Metadata = Mapping[bytes, bytes]
# Arrow's own allocators and BLAS's threads reserve address space, which is what the cap counts.
_ENVIRONMENT = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
# Starting a decoder takes longer than decoding this much, so after such a file it waits for the next.
_SMALL_FILE = 2**20


class _Decoder:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", parquet_decoder.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ENVIRONMENT,
        )
        self.parent, self.is_ready = os.getpid(), True
        self._requests = cast(IO[bytes], self.process.stdin)
        self._answers = cast(IO[bytes], self.process.stdout)

    def send(self, content: bytes) -> None:
        self.is_ready = False
        # If it has ended, `receive` says why.
        with suppress(BrokenPipeError):
            write_frame(self._requests, content)
            self._requests.flush()

    def receive(self) -> Any:
        try:
            kind, value = pickle.loads(read_frame(self._answers))
        except EOFError:
            raise _explain_exit(self.process.wait()) from None
        self.is_ready = kind in ("end", "damaged")
        if kind not in ("start", "rows", "end"):
            raise _refusal(kind, value)
        return value

    def stop(self) -> None:
        self.process.kill()
        with suppress(BrokenPipeError), self.process:
            pass


_waiting: list[_Decoder] = []


def _take_decoder() -> _Decoder:
    with suppress(IndexError):
        # A forked process inherits the list, but not the decoders in it.
        if (decoder := _waiting.pop()).parent == os.getpid():
            if decoder.process.poll() is None:
                return decoder
            decoder.stop()
    return _Decoder()


@atexit.register
def _stop_waiting_decoders() -> None:
    for decoder in _waiting:
        if decoder.parent == os.getpid():
            decoder.stop()


@contextmanager
def opened_parquet(stream: Stream) -> Iterator[tuple[Metadata, Iterator[Record]]]:
    """The file's metadata and its rows. Raises `InputError`."""
    decoder, size = _take_decoder(), 0

    def rows() -> Iterator[Record]:
        while (batch := decoder.receive()) is not None:
            stream.allowance.spend(sum(map(len, batch)))
            yield from map(pickle.loads, batch)

    try:
        for chunk in stream.chunks():
            check_spooled_size(size := size + len(chunk))
            decoder.send(chunk)
        decoder.send(b"")
        metadata, stated_size = decoder.receive()
        stream.allowance.spend(stated_size)
        yield metadata, rows()
    finally:
        if decoder.is_ready and size < _SMALL_FILE:
            _waiting.append(decoder)
        else:
            decoder.stop()


def _refusal(kind: str, reason: str) -> InputError:
    if kind == "long-row":
        return oversized(None)
    if kind == "memory":
        message = f"A few of the file's rows expand to more than {MAX_MEMORY >> 20} MiB."
        return refusal("too-large", f"{message} Leave out large columns, or write smaller row groups.")
    return refusal("bad-parquet", f"The file is damaged or cut short: {quoted(reason, 100)}.")


def _explain_exit(status: int) -> Exception:
    """Only a crash is the file's fault."""
    if -status in (signal.SIGABRT, signal.SIGSEGV, signal.SIGFPE):
        return refusal("bad-parquet", "The file is damaged, or takes too much memory to decode.")
    return OSError(f"The process that decodes Parquet ended with the status {status}.")
