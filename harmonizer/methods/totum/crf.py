"""One group's trained weights, and the Viterbi search over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harmonizer.core.arrays import Floats, Ints, Mask, ints
from harmonizer.core.intervals import Intervals
from harmonizer.methods.totum.sequences import TAGS, UNSEEN, WINDOW, Sequences, sentences


@dataclass(frozen=True, eq=False)
class Crf:
    """CRFsuite is first order, so a label is a pair, such as `BI`: the previous tag and the token's own.

    The last axis of every array is the label. `word_weights` is by place in the window and word,
    and `tag_weights` by run and tag.
    """

    labels: tuple[str, ...]
    transitions: Floats
    words: tuple[str, ...]
    word_weights: Floats
    tag_weights: Floats

    @property
    def knows_unseen(self) -> bool:
        """A model saved without weights for `UNSEEN` takes a missing document as one without spans."""
        return bool(self.tag_weights.shape[1] > UNSEEN)

    def predict(self, sequences: Sequences, run_tags: Sequence[Ints], starts: Mask) -> Ints:
        """Each token's tag."""
        known = {word: row for row, word in enumerate(self.words)}
        rows = ints(known.get(word, len(known)) for word in sequences.words)
        with_unknown = np.pad(self.word_weights, ((0, 0), (0, 1), (0, 0)))
        scores = np.zeros((len(starts), len(self.labels)))
        for weights, words in zip(with_unknown, sequences.window(starts), strict=True):
            scores += weights[rows].take(words, axis=0)
        for weights, tags in zip(self.tag_weights, run_tags, strict=True):
            scores += weights.take(tags, axis=0)
        return ints(TAGS.index(label[1]) for label in self.labels)[
            viterbi(scores, self.transitions, sentences(starts))
        ]

    def as_dict(self) -> dict[str, Any]:
        return {
            name: value.tolist() if isinstance(value, np.ndarray) else value
            for name, value in vars(self).items()
        }

    @staticmethod
    def from_dict(stored: dict[str, Any], runs: int) -> "Crf":
        """Raises `ValueError`, `KeyError` or `TypeError` if it is damaged."""
        labels, words = tuple(stored["labels"]), tuple(map(str, stored["words"]))
        if (
            not labels
            or not set(labels) <= {a + b for a in TAGS for b in TAGS}
            or len(set(words)) < len(words)
        ):
            raise ValueError("unknown labels or repeated words")

        def weights(name: str, *shape: int) -> Floats:
            return np.asarray_chkfinite(stored[name], dtype=np.float64).reshape(*shape, len(labels))

        tags = np.shape(stored["tag_weights"])[1]
        if tags not in (len(TAGS), UNSEEN + 1):
            raise ValueError("unknown tags")
        return Crf(
            labels,
            weights("transitions", len(labels)),
            words,
            weights("word_weights", len(WINDOW), len(words)),
            weights("tag_weights", runs, tags),
        )


def viterbi(scores: Floats, transitions: Floats, sequences: Intervals) -> Ints:
    """The best label of each token. All sequences advance together, the longest first."""
    lengths = sequences.end - sequences.start
    order = np.argsort(-lengths, kind="stable")
    first = sequences.start[order]
    reaching = (-lengths[order]).searchsorted(-np.arange(lengths.max(initial=0))).tolist()
    best = scores[first]
    came_from = np.zeros(scores.shape, np.int8)
    for step, count in enumerate(reaching[1:], start=1):
        tokens = first[:count] + step
        paths = best[:count, None, :] + transitions.T
        came_from[tokens] = previous = paths.argmax(axis=2)
        best[:count] = np.take_along_axis(paths, previous[..., None], axis=2)[..., 0] + scores[tokens]
    labels, current = np.zeros(len(scores), np.int8), best.argmax(axis=1)
    for step, count in reversed(list(enumerate(reaching))):
        tokens = first[:count] + step
        labels[tokens] = current[:count]
        current[:count] = came_from[tokens, current[:count]]
    return labels
