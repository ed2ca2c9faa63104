"""Reporting bad input with a stable code, and quoting a user's text safely. Public."""

from harmonizer.core.namespaces import namespace_warnings
from harmonizer.core.problems import (
    ADVICE,
    InputError,
    Problem,
    ProblemLog,
    located,
    printable,
    quoted,
    refusal,
)

__all__ = [
    "ADVICE",
    "InputError",
    "Problem",
    "ProblemLog",
    "located",
    "namespace_warnings",
    "printable",
    "quoted",
    "refusal",
]
