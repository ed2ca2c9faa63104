"""A DocBin's strings by their hashes. spaCy's `StringStore` takes some 200 bytes for each."""

from array import array
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from spacy.strings import get_string_id
from spacy.symbols import NAMES

from harmonizer.core.arrays import Ints
from harmonizer.core.problems import refusal

_MAX_STRINGS = 4_000_000
_MAX_BYTES = 64 * 2**20


class Strings:
    """A hash that it lacks raises `ValueError`."""

    def __init__(self, strings: Iterable[str]) -> None:
        hashes, ends, self._content = array("Q"), array("i", [0]), bytearray()
        # A file need not list spaCy's symbols, such as PERSON.
        for string in chain(NAMES, strings):
            self._content += str.encode(string)
            hashes.append(get_string_id(string))
            ends.append(len(self._content))
            if len(hashes) > _MAX_STRINGS + len(NAMES) or len(self._content) > _MAX_BYTES:
                limits = f"{_MAX_STRINGS:,} different strings, or {_MAX_BYTES >> 20} MiB of them"
                raise refusal("too-large", f"The DocBin has more than {limits}. Split it into several files.")
        self._edges, self._places = np.asarray(ends), np.argsort(hashes).astype(np.int32)
        self._hashes = np.asarray(hashes)
        self._hashes.sort()

    def _find(self, hashes: Any) -> Ints:
        found = self._hashes.searchsorted(hashes).clip(max=len(self._hashes) - 1)
        if (self._hashes[found] != hashes).any():
            raise ValueError("it lacks a string that it uses")
        return np.asarray(self._places[found])

    def sizes(self, hashes: Any) -> Ints:
        """In bytes."""
        places = self._find(hashes)
        return np.asarray(self._edges[places + 1] - self._edges[places], np.int64)

    def look_up(self, hashes: Any) -> list[str]:
        places = self._find(hashes)
        edges = zip(self._edges[places].tolist(), self._edges[places + 1].tolist(), strict=True)
        return [self._content[start:end].decode() for start, end in edges]
