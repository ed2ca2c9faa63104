"""Sorting a file's documents by shard, in bounded memory, whatever order the file has them in."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from harmonizer.io.raw import RawDocument
from harmonizer.io.scratch import Spill

Numbered = tuple[int, RawDocument]
_SHARDS_IN_MEMORY = 4


def by_shard(documents: Iterable[Numbered], shard_size: int) -> Iterator[tuple[int, list[Numbered]]]:
    """Batches that each lie in one shard. Unless documents repeat, a shard comes at most twice."""
    held: defaultdict[int, list[Numbered]] = defaultdict(list)
    # The key of each shard's last batch. That is spilled together with the key of the one before it.
    spill, last_spilled = Spill(), dict[int, int]()
    size, latest, is_in_order = 0, 0, True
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
                last_spilled[index] = spill.put((batch, last_spilled.get(index)))
            held.clear()
            size = 0
    for index in sorted({*held, *last_spilled}):
        batches, key = [held.pop(index, [])], last_spilled.get(index)
        while key is not None:
            batch, key = spill.get(key)
            batches.append(batch)
        yield index, [numbered for batch in reversed(batches) for numbered in batch]
