"""In how many documents each word stands, which is what the cosine matches weigh tokens by."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from harmonizer.core.arrays import Floats, Ints, expand_ranges, first_of_each, ints
from harmonizer.core.tokens import code_points, tokenise

# Arrow counts three times as fast, but a small file should not wait for it to load.
_MANY_TEXTS = 200


def count_documents(texts: Sequence[str]) -> Counter[str]:
    """One shard's document frequencies. They add up over shards."""
    if len(texts) < _MANY_TEXTS:
        return Counter(word for text in texts for word in tokenise(code_points(text)).words)
    import pyarrow as pa
    import pyarrow.compute as pc

    # No token has a space, so it is enough to tokenise each distinct string between spaces once.
    strings = pc.split_pattern(pa.array(texts, pa.large_string()), " ")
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


class Frequencies:
    """In how many of a corpus's `corpus_size` documents each word stands."""

    def __init__(self, counts: Mapping[str, int], corpus_size: int) -> None:
        self._counts, self._corpus_size = counts, corpus_size

    def documents_with(self, words: Sequence[str]) -> Ints:
        """A word that the corpus lacks counts as in one document."""
        return ints(self._counts.get(word, 1) for word in words)

    def weights(self, words: Sequence[str]) -> Floats:
        """ln((N + 1) / df) for distinct words."""
        return np.asarray(np.log((self._corpus_size + 1) / self.documents_with(words)))
