"""Korn and Graubard's interval for a share that is measured on clusters, here the spans of sentences.

It is Clopper and Pearson's, for the number of independent spans that would be as informative. Unlike the
bootstrap's, it stays wide when the sample has few errors or none.
"""

from bisect import bisect_left

from harmonizer.core.arrays import Ints

_TAIL = 0.025


class Share:
    """`hits` out of `spans` in each sampled sentence, of `total` sentences.

    With `as_f1`, the spans are those of either side, and their share J is given as F, which is 2J / (1 + J).
    """

    def __init__(self, hits: Ints, spans: Ints, total: int, *, as_f1: bool = False) -> None:
        self._sampled, self._total, self._as_f1 = len(spans), max(total, len(spans)), as_f1
        self._share = share = float(hits.sum() / spans.sum())
        spread, count = float(((hits - share * spans) ** 2).sum()), float(spans.sum())
        neighbours = float((spans**2).sum()) / count
        if spread:
            # A small sample tends to miss the rare sentence in which every span is wrong, so one is added.
            variance = (spread + (max(share, 1 - share) * neighbours) ** 2) / count**2
            self._independent = min(share * (1 - share) / variance, count)
        else:
            # Without any spread to go by, the spans of a sentence are taken to stand or fall together.
            self._independent = count / neighbours
        self.value = self._shown(share)

    def _shown(self, share: float) -> float:
        return 2 * share / (1 + share) if self._as_f1 else share

    def interval(self, sentences: int) -> tuple[float, float]:
        """At 95%, for a sample of this many sentences that are like those at hand."""
        from scipy.special import betaincinv  # Only here, because it slows the start of every command.

        if sentences >= self._total:
            return self.value, self.value
        size = self._independent * sentences / self._sampled / (1 - sentences / self._total)
        hits, misses = self._share * size, (1 - self._share) * size
        low = float(betaincinv(hits, misses + 1, _TAIL)) if hits else 0.0
        high = float(betaincinv(hits + 1, misses, 1 - _TAIL)) if misses else 1.0
        return self._shown(low), self._shown(high)

    def more_to_halve(self) -> int:
        def width(more: int) -> float:
            low, high = self.interval(self._sampled + more)
            return high - low

        half = width(0) / 2
        return bisect_left(range(self._total - self._sampled), True, key=lambda more: width(more) <= half)
