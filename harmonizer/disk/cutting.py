"""Cutting a file between two documents, so that several processes can each read a piece."""

import io
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from harmonizer.disk.streams import Allowance, Read, StoredStream, Stream

# Gzip can only be read from its start. Passing over content costs about this share of validating it.
_COST_OF_SKIPPING = 0.08


class Cuts(NamedTuple):
    """A file can be cut at the end of each match of `pattern`, which is the end of a line.

    A piece is a file of its own once it has the `opening` and the `closing` that it lacks.
    """

    pattern: re.Pattern[bytes]
    opening: bytes = b""
    closing: bytes = b""


def start_of_piece(index: int, pieces: int) -> float:
    """As a share of the file. Later pieces are shorter, by as much as they have to skip."""
    rest = 1 - _COST_OF_SKIPPING
    return (1 - rest**index) / (1 - rest**pieces) if index < pieces else math.inf


class Cutter:
    """Goes through a file once. `offset` is how much of its content has been passed.

    It `can_count_lines` until it meets a carriage return without a line feed: readers differ on those.
    """

    def __init__(self, stream: StoredStream, cuts: Cuts) -> None:
        self._stream, self._cuts, self._chunks = stream, cuts, stream.chunks()
        self.offset, self._lines, self._lone_returns, self._ends_in_return = 0, 0, 0, False
        self._stored = 0
        self._next_chunk()

    @property
    def is_at_end(self) -> bool:
        return not self._chunk

    @property
    def can_count_lines(self) -> bool:
        return not self._lone_returns

    def skip_to(self, share: float) -> None:
        for _ in self._up_to(share):
            pass

    def piece(self, share: float) -> Stream:
        """From here to the first cut after that share of the file."""
        opening = self._cuts.opening if self.offset else b""
        content = chain([opening], self._up_to(share), self._closing())
        return Stream(_reader(content), Allowance(), skipped_lines=self._lines - opening.count(b"\n"))

    def _closing(self) -> Iterator[bytes]:
        yield b"" if self.is_at_end else self._cuts.closing

    def _up_to(self, share: float) -> Iterator[bytes]:
        target = share * self._stream.size
        while self._chunk:
            if target <= self._stored and (
                found := self._cuts.pattern.search(self._chunk, self._place(target))
            ):
                yield self._take(found.end())
                return
            yield self._take(len(self._chunk))
            self._next_chunk()

    def _place(self, target: float) -> int:
        """About where the chunk has that byte of the stored file."""
        if target <= self._stored_before:
            return self._taken
        share = (target - self._stored_before) / (self._stored - self._stored_before)
        return max(self._taken, int(share * len(self._chunk)))

    def _next_chunk(self) -> None:
        self._chunk, self._taken = next(self._chunks, b""), 0
        self._stored_before, self._stored = self._stored, self._stream.allowance.stored

    def _take(self, end: int) -> bytes:
        data, self._taken = self._chunk[self._taken : end], end
        self.offset += len(data)
        self._lines += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        if self._ends_in_return and data.startswith(b"\n"):
            self._lone_returns -= 1
        if b"\r" in data:
            self._lone_returns += data.count(b"\r") - data.count(b"\r\n")
        self._ends_in_return = data.endswith(b"\r")
        return data


def _reader(chunks: Iterable[bytes]) -> Read:
    """It gives all that is asked for, as a file does."""
    remaining, current = iter(chunks), io.BytesIO()

    def read(size: int) -> bytes:
        nonlocal current
        data = current.read(size)
        while len(data) < size and (chunk := next(remaining, None)) is not None:
            current = io.BytesIO(chunk)
            data += current.read(size - len(data))
        return data

    return read
