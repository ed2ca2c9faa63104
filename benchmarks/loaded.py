"""A round in memory, with the time that each file took to read."""

import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import harmonizer
from harmonizer.files import RoundFolder
from harmonizer.plugins import Model


class LoadedRound:
    def __init__(self, files: RoundFolder) -> None:
        start = time.perf_counter()
        self.corpus = harmonizer.read_corpus(files.corpus)
        self._corpus_seconds, self._seconds = (
            time.perf_counter() - start,
            dict[harmonizer.Annotations, float](),
        )
        self.runs = [harmonizer.Run(team, name, self.read(path)) for team, name, path in files.runs]
        self.train, self.test = ([*map(self.read, paths)] for paths in (files.gold_train, files.gold_test))

    def read(self, path: Path) -> harmonizer.Annotations:
        start = time.perf_counter()
        annotations = harmonizer.read(path, self.corpus)
        self._seconds[annotations] = time.perf_counter() - start
        return annotations

    def reading_seconds(self, layers: Iterable[harmonizer.Annotations]) -> float:
        return self._corpus_seconds + sum(self._seconds[layer] for layer in layers)

    @cached_property
    def totum(self) -> Model:
        return harmonizer.train(self.runs, self.train)
