"""The concepts that the runs give to a shard's silver spans."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from harmonizer.core.arrays import Floats, Ints, Mask, distinct_rows, ints, joined, kinds_of_rows, numbered
from harmonizer.core.concepts import has_identifier, identity
from harmonizer.core.corpus import Shard
from harmonizer.core.namespaces import with_standard_concepts
from harmonizer.core.spans import Spans
from harmonizer.metrics.shared.overlaps import Overlaps

# What joins the members of a composite mention, such as "BRCA1/2" or "breast and ovarian cancer".
_COORDINATION = re.compile(r"[/,&+]|\b(?:and|or|to)\b|\d-\d")


def namespace_of(concept: str) -> str:
    return concept.partition(":")[0].casefold()


class ConceptList:
    """Numbers concepts by their identity, and keeps the fullest spelling of each."""

    def __init__(self) -> None:
        self.names, self._numbers = list[str](), dict[str, int]()

    def number(self, encoded: str) -> int:
        number = self._numbers.setdefault(identity(encoded), len(self.names))
        if number == len(self.names):
            self.names.append(encoded)
        elif (-len(encoded), encoded) < (-len(self.names[number]), self.names[number]):
            self.names[number] = encoded
        return number

    def namespaces(self) -> Ints:
        return numbered(map(namespace_of, self.names))[0]


class ConceptVotes:
    """Each vote is a `run` that gives a `concept` to a span of its own that overlaps the silver `span`.

    The vote `is_exact` if the two spans are the same. A run's other spans count only if it has no such one.
    """

    def __init__(self, shard: Shard, spans: Spans, tables: Sequence[Spans]) -> None:
        self.shard, self.spans, self.concepts = shard, spans, ConceptList()
        found = [self._of_table(table) for table in tables]
        self.span, self.concept, is_exact = (joined(column) for column in zip(*found, strict=True))
        self.run = np.repeat(np.arange(len(tables)), [len(votes[0]) for votes in found])
        self.is_exact: Mask = is_exact.astype(bool)

    def _of_table(self, table: Spans) -> tuple[Ints, Ints, Ints]:
        table = with_standard_concepts(table)
        pairs = Overlaps(self.shard, self.spans, table)
        has_same = np.bincount(pairs.reference_rows[pairs.is_equal], minlength=len(self.spans)) > 0
        counted = np.flatnonzero(pairs.is_equal | ~has_same[pairs.reference_rows])
        links = table.concepts.of_rows(pairs.submitted_rows[counted])
        number = ints(self.concepts.number(name) if has_identifier(name) else -1 for name in links.names)
        is_real = number[links.value] >= 0
        pair, concept = counted[links.span[is_real]], number[links.value[is_real]]
        firsts, _ = distinct_rows(pairs.reference_rows[pair], concept)
        pair = pair[firsts]
        return pairs.reference_rows[pair], concept[firsts], pairs.is_equal[pair].astype(np.int32)

    @cached_property
    def texts(self) -> tuple[Ints, list[str]]:
        """Each silver span's place in the list of distinct texts, in lower case, and that list."""
        return numbered(text.lower() for text in self.shard.mentions(self.spans))

    @cached_property
    def is_coordinated(self) -> Mask:
        code, texts = self.texts
        return np.asarray(ints(bool(_COORDINATION.search(text)) for text in texts)[code] > 0)

    @cached_property
    def ballot(self) -> Ints:
        """Equal for the votes of one run on one span in one terminology."""
        return kinds_of_rows(self.span, self.run, self.concepts.namespaces()[self.concept])

    @cached_property
    def strength(self) -> Floats:
        """A run that lists alternatives divides its vote among them, unless they make a composite."""
        alternatives = np.bincount(self.ballot)[self.ballot]
        return np.where(self.is_coordinated[self.span] & self.is_exact, 1.0, 1 / alternatives)
