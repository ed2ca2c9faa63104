"""In how many documents each word stands, which is what the cosine matches weigh tokens by."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmonizer.core.arrays import Floats, Ints, expand_ranges, first_of_each
from harmonizer.core.tokens import code_points, tokenise


def count_documents(texts: pa.Array) -> Counter[str]:
    """One shard's document frequencies. They add up over shards."""
    # No token has a space, so it is enough to tokenise each distinct string between spaces once.
    strings = pc.split_pattern(texts, " ")
    distinct = strings.flatten().dictionary_encode()
    tokens = tokenise(code_points(" ".join(distinct.dictionary.to_pylist())))
    edges = tokens.start.searchsorted(
        np.append(0, np.cumsum(pc.utf8_length(distinct.dictionary).to_numpy() + 1))
    )
    string, size = distinct.indices.to_numpy(), len(tokens.words)
    owner, token = expand_ranges(edges[string], edges[string + 1])
    document = np.repeat(np.arange(len(texts)), np.diff(strings.offsets.to_numpy()))
    pairs = np.sort(document[owner] * size + tokens.word[token])
    counts = np.bincount(pairs[first_of_each(pairs)] % max(size, 1), minlength=size)
    return Counter(dict(zip(tokens.words, counts.tolist(), strict=True)))


@dataclass(frozen=True, eq=False)
class Frequencies:
    """A table of `word` and `documents`, sorted by word, for a corpus of `corpus_size` documents."""

    table: pa.Table
    corpus_size: int

    @staticmethod
    def of(counts: Counter[str], corpus_size: int) -> "Frequencies":
        words = pa.array(list(counts), pa.large_string())
        table = pa.table({"word": words, "documents": pa.array(list(counts.values()), pa.int64())})
        return Frequencies(table.sort_by("word"), corpus_size)

    def weights(self, words: Sequence[str]) -> Floats:
        """ln((N + 1) / df) for distinct words of the corpus."""
        (known, counts), wanted = self._columns, pa.array(words, pa.large_string())
        if not len(known):
            return np.full(len(words), np.log(self.corpus_size + 1))
        # A binary search for all words at once. Hashing would take as long as the vocabulary is large.
        place, size = np.zeros(len(words), np.int64), len(known)
        while half := size // 2:
            is_later = pc.less_equal(known.take(place + half), wanted).to_numpy(zero_copy_only=False)
            place[is_later] += half
            size -= half
        is_found = pc.equal(known.take(place), wanted).to_numpy(zero_copy_only=False)
        return np.asarray(np.log((self.corpus_size + 1) / np.where(is_found, counts[place], 1)))

    @cached_property
    def _columns(self) -> tuple[pa.Array, Ints]:
        return self.table["word"].combine_chunks(), self.table["documents"].to_numpy()
