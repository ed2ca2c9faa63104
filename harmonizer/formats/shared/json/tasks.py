"""Putting records aside until a file ends, so that those of one task come together."""

import hashlib
from collections.abc import Iterator
from typing import Any

from harmonizer.core.problems import refusal
from harmonizer.disk.scratch import ScratchDatabase, Spill, as_key

_BATCH = 1000
_BY_TASK = """
    SELECT place FROM (SELECT place, min(place) OVER (PARTITION BY task) AS first FROM records)
    ORDER BY first, place
"""


class Tasks:
    """Gives its values back task by task, in the order in which the tasks first came."""

    def __init__(self) -> None:
        self._spill = Spill()
        self._places = ScratchDatabase("CREATE TABLE records (task BLOB, place INTEGER)")

    def add(self, task: str, value: Any) -> None:
        """A value without a task keeps its own place."""
        try:
            place = self._spill.put(value)
        except RecursionError:
            raise refusal("bad-json", "A value is nested too deeply.") from None
        key = hashlib.sha256(as_key(task)).digest() if task else place
        self._places.run("INSERT INTO records VALUES (?, ?)", key, place)

    def __iter__(self) -> Iterator[Any]:
        for batch in self._places.batches(_BY_TASK, _BATCH):
            yield from (self._spill.get(place) for (place,) in batch)
