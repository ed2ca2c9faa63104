"""Adding up the document frequencies of a corpus, whose vocabulary has no bound."""

from collections import Counter

import pyarrow as pa

from harmonizer.core.frequencies import Frequencies
from harmonizer.disk.scratch import ScratchDatabase

_WORDS_IN_MEMORY = 2**18


class WordCounts:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._spilled: ScratchDatabase | None = None

    def add(self, counts: Counter[str]) -> None:
        self._counts.update(counts)
        if len(self._counts) > _WORDS_IN_MEMORY:
            self._spill()

    def _spill(self) -> ScratchDatabase:
        self._spilled = self._spilled or ScratchDatabase("CREATE TABLE counts (word TEXT, documents INTEGER)")
        self._spilled.run_for_each("INSERT INTO counts VALUES (?, ?)", self._counts.items())
        self._counts.clear()
        return self._spilled

    def frequencies(self, corpus_size: int) -> Frequencies:
        if self._spilled is None:
            return Frequencies.of(self._counts, corpus_size)
        # SQLite and Arrow both sort by UTF-8 bytes.
        query = "SELECT word, sum(documents) FROM counts GROUP BY word ORDER BY word"
        batches = self._spill().batches(query, _WORDS_IN_MEMORY)
        tables = [Frequencies.of(Counter(dict(rows)), corpus_size).table for rows in batches]
        return Frequencies(pa.concat_tables(tables), corpus_size)
