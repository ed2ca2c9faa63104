"""The baseline as a whole: training it, running it, and its file, which is JSON and so safe to load."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from harmonizer.baseline.features import text_columns
from harmonizer.baseline.tagger import Tagger
from harmonizer.baseline.text import Text
from harmonizer.baseline.training import train_tagger
from harmonizer.core.annotations import Annotations
from harmonizer.core.corpus import Corpus, Progress, Shard, no_progress
from harmonizer.core.excerpts import Excerpt
from harmonizer.core.groups import SemanticGroups
from harmonizer.core.problems import refusal
from harmonizer.core.signature import VERSION, digest_of
from harmonizer.core.spans import Spans
from harmonizer.disk.streams import StrPath
from harmonizer.methods.shared.model import UNKNOWN_FORMAT, open_model_file, write_model_file

FORMAT = 1
_KIND = "baseline"


@dataclass(frozen=True, eq=False, repr=False)
class Baseline:
    """A trained tagger. Get one from `train_baseline` or `load_baseline`.

    `training` records what it learnt from: the `gold`'s digest, the number of `documents`, the `spans` of
    each group, and how many `discontinuous` ones were left out.
    """

    MAX_DOCUMENTS: ClassVar[int] = 1000

    _taggers: Mapping[str, Tagger]
    training: Mapping[str, Any]

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(self._taggers)

    def tag(self, corpus: Corpus, *, progress: Progress = no_progress) -> Annotations:
        """Its spans in every document of any corpus."""
        tables = [self.tag_shard(shard) for shard in corpus.shards(progress)]
        digest = digest_of([self._content(), corpus.digest])
        return Annotations.of_mentions(corpus, digest, tables)

    def tag_shard(self, shard: Shard) -> Spans:
        """One shard of `tag`, for a caller that spreads the work."""
        text = Text(shard)
        if not len(text):
            return Spans.stacked([])
        columns = text_columns(text)
        tables = [tagger.tag(text, columns, group) for group, tagger in self._taggers.items()]
        return Spans.stacked(tables).merged()

    def save(self, path: StrPath) -> None:
        """Write the model, whole or not at all."""
        content = self._content()
        write_model_file(path, content | {"digest": digest_of(content)})

    def _content(self) -> dict[str, Any]:
        taggers = {group: tagger.model_dump() for group, tagger in self._taggers.items()}
        return {"format": FORMAT, "method": _KIND, "training": self.training, "taggers": taggers}


def train_baseline(
    gold: Annotations, *, max_documents: int = Baseline.MAX_DOCUMENTS, progress: Progress = no_progress
) -> Baseline:
    """Learn to tag from gold or a silver standard, untrimmed. Raises `InputError` if it has no spans.

    Of more than `max_documents`, that many evenly spaced ones are used, since time and memory grow with them.
    """
    if max_documents < 1:
        raise refusal("bad-setting", f"Training needs at least one document, not {max_documents}.")
    numbers, chosen = np.flatnonzero(gold.covered), np.zeros(len(gold.corpus), dtype=bool)
    size = min(len(numbers), max_documents)
    chosen[numbers[np.linspace(0, len(numbers), size, endpoint=False).astype(int)]] = True
    sample = Excerpt(gold.corpus, chosen)
    all_spans = Spans.stacked(sample.of(gold).tables)
    spans = all_spans.where(~all_spans.is_discontinuous)
    if not len(spans):
        raise refusal("empty-gold", "The gold has no spans to learn from, or only discontinuous ones.")

    text = Text(Shard(Corpus(sample, shard_size=size), 0))
    columns, counts, taggers = text_columns(text), spans.count_by_group(), dict[str, Tagger]()
    for group in counts:
        progress(len(taggers), len(counts))
        taggers[group] = train_tagger(text, columns, spans.in_groups([group]))
    progress(len(counts), len(counts))
    training = {"version": VERSION, "gold": gold.digest, "documents": size, "spans": counts}
    return Baseline(taggers, training | {"discontinuous": len(all_spans) - len(spans)})


def load_baseline(path: StrPath) -> Baseline:
    """The model that `Baseline.save` wrote. Raises `InputError` if the file is not a whole one."""
    with open_model_file(path) as stored:
        if stored["method"] != _KIND:
            raise refusal("bad-model", "The file is a model for harmonising runs, not a baseline.")
        if stored["format"] != FORMAT:
            raise refusal("bad-model", UNKNOWN_FORMAT)
        if stored.pop("digest") != digest_of(stored):
            raise refusal("bad-model", "The model has been changed or damaged since it was saved.")
        groups = SemanticGroups(stored["taggers"], as_spelt=True).names
        taggers = {group: Tagger.model_validate(stored["taggers"][group]) for group in groups}
        return Baseline(taggers, dict(stored["training"]))
