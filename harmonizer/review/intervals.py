"""Korn and Graubard's interval for a share that is measured on clusters, here the spans of sentences.

It is Clopper and Pearson's, for the number of independent spans that would be as informative. Unlike the
bootstrap's, it stays wide when the sample has few errors or none.
"""

from bisect import bisect_left

from harmonizer.core.arrays import Floats

_TAIL = 0.025
_ROUNDING = 1e-9


class Share:
    """`hits` out of `spans` in each sampled sentence, of `total` sentences.

    With `as_f1`, the spans are those of either side, and their share J is given as F, which is 2J / (1 + J).
    `mended` are the hits and the spans that the sampled sentences alone have gained. A share that was worked
    out from another has at least that one's variance.
    """

    def __init__(
        self,
        hits: Floats,
        spans: Floats,
        total: int,
        *,
        as_f1: bool = False,
        mended: tuple[float, float] = (0, 0),
        least_variance: float = 0,
    ) -> None:
        self._sampled, self._total, self._as_f1 = len(spans), max(total, len(spans)), as_f1
        self._share = share = float(hits.sum() / spans.sum())
        spread, count = float(((hits - share * spans) ** 2).sum()), float(spans.sum())
        neighbours = float((spans**2).sum()) / count
        if spread > _ROUNDING:
            # A small sample tends to miss the rare sentence in which every span is wrong, so one is added.
            variance = (spread + (max(share, 1 - share) * neighbours) ** 2) / count**2
            self._independent = min(share * (1 - share) / max(variance, least_variance), count)
        else:
            # Without any spread to go by, the spans of a sentence are taken to stand or fall together.
            self._independent = count / neighbours
        self.variance = share * (1 - share) / self._independent
        all_spans = count * self._total / self._sampled
        self._more_hits, self._more_spans = (float(gain) / all_spans for gain in mended)
        self.value = self._shown(share)

    def _shown(self, share: float) -> float:
        share = min(max((share + self._more_hits) / (1 + self._more_spans), 0.0), 1.0)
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
