"""Moved."""

from harmonizer.methods.weighted import Weighted


def check_min_confidence(value: float) -> None:
    Weighted(min_confidence=value)
