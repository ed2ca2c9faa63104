"""Sorting a file's documents by shard, in bounded memory, whatever order the file has them in."""

import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

from harmonizer.io.raw import RawDocument

Numbered = tuple[int, RawDocument]
_SHARDS_IN_MEMORY = 4


def by_shard(documents: Iterable[Numbered], shard_size: int) -> Iterator[tuple[int, list[Numbered]]]:
    """Batches that each lie in one shard. Unless documents repeat, a shard comes at most twice."""
    held: defaultdict[int, list[Numbered]] = defaultdict(list)
    spilled: defaultdict[int, list[int]] = defaultdict(list)
    size, latest, is_in_order = 0, 0, True
    # The pickles never leave this process's own nameless file.
    with SpooledTemporaryFile(max_size=1) as spill:
        for numbered in documents:
            index = numbered[0] // shard_size
            is_in_order &= index >= latest
            # A file of spans skips documents, so a batch may never fill. While the file is in the corpus's
            # order, a shard is finished as soon as the next one starts.
            if is_in_order and index > latest and held:
                size = 0
                yield held.popitem()
            latest = index
            held[index].append(numbered)
            size += 1
            if len(held[index]) == shard_size:
                size -= shard_size
                yield index, held.pop(index)
            elif size > _SHARDS_IN_MEMORY * shard_size:
                for index, batch in held.items():
                    spilled[index].append(spill.tell())
                    pickle.dump(batch, spill)
                held.clear()
                size = 0
        for index in sorted({*held, *spilled}):
            batch = []
            for position in spilled[index]:
                spill.seek(position)
                batch += pickle.load(spill)
            yield index, batch + held.pop(index, [])
