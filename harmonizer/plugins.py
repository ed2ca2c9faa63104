"""All that is needed to write a plug-in, or to offer the installed ones to a user. Public."""

from typing import Any

from harmonizer.analyses.shared.analyser import (
    ALL_RUNS,
    ANALYSES,
    THE_REFERENCE,
    THE_RUN,
    Analyser,
    Input,
    Inputs,
    Layout,
    Role,
    ShardedAnalyser,
)
from harmonizer.analyses.shared.result import bare_table, by_label
from harmonizer.analyses.shared.sheets import Sheet, sheets, title_of
from harmonizer.core.plugin import Choices, Option, OptionError, Plugin, blaming
from harmonizer.core.registry import BrokenPlugin, Registry, broken_plugins
from harmonizer.core.runs import run_label
from harmonizer.io.format import FORMATS, PROVENANCE, Documents, FileSetFormat, Format, Loss, Sign, TextFormat
from harmonizer.io.json_format import JsonFormat
from harmonizer.io.labels import parse_columns
from harmonizer.io.raw import RawDocument, RawMention, ReadRequest
from harmonizer.io.streams import Stream
from harmonizer.methods.shared.candidates import Candidates
from harmonizer.methods.shared.method import (
    DEFAULT_METHOD,
    DEFAULT_TRAINED_METHOD,
    METHODS,
    Method,
    MinConfidence,
    ShardRuns,
    Training,
)
from harmonizer.methods.shared.model import Model
from harmonizer.metrics.shared.metric import DEFAULT_METRICS, METRICS, Counts, Metric, SpanMatch
from harmonizer.metrics.shared.overlaps import Overlaps, paired_references

REGISTRIES: tuple[Registry[Any], ...] = (FORMATS, METRICS, METHODS, ANALYSES)

__all__ = [
    "ALL_RUNS",
    "ANALYSES",
    "DEFAULT_METHOD",
    "DEFAULT_METRICS",
    "DEFAULT_TRAINED_METHOD",
    "FORMATS",
    "METHODS",
    "METRICS",
    "PROVENANCE",
    "REGISTRIES",
    "THE_REFERENCE",
    "THE_RUN",
    "Analyser",
    "BrokenPlugin",
    "Candidates",
    "Choices",
    "Counts",
    "Documents",
    "FileSetFormat",
    "Format",
    "Input",
    "Inputs",
    "JsonFormat",
    "Layout",
    "Loss",
    "Method",
    "Metric",
    "MinConfidence",
    "Model",
    "Option",
    "OptionError",
    "Overlaps",
    "Plugin",
    "RawDocument",
    "RawMention",
    "ReadRequest",
    "Registry",
    "Role",
    "ShardRuns",
    "ShardedAnalyser",
    "Sheet",
    "Sign",
    "SpanMatch",
    "Stream",
    "TextFormat",
    "Training",
    "bare_table",
    "blaming",
    "broken_plugins",
    "by_label",
    "paired_references",
    "parse_columns",
    "run_label",
    "sheets",
    "title_of",
]
