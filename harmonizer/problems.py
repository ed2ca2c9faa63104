"""Reporting bad input with a stable code, and quoting a user's text safely. Public."""

from harmonizer.core.problems import InputError, Problem, ProblemLog, quoted, refusal

__all__ = ["InputError", "Problem", "ProblemLog", "quoted", "refusal"]
