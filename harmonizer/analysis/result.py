"""Moved."""

from harmonizer.analyses.shared.result import Analysis as Analysis

from_dict = Analysis.from_dict
