"""Queueing, claiming and retrying background work. Any job may run twice, and commits once.

What a job does is up to its feature, which declares a `JobKind` in its own `jobs` module or package.
"""
