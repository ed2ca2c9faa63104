"""Read, score and harmonise named-entity annotations, with no server and no database.

The names in `__all__` are the public interface. Every submodule, and every name that starts with an
underscore, is private and may change.
"""

from harmonizer.analysis.choosing import compare_methods
from harmonizer.analysis.concepts import concept_scores
from harmonizer.analysis.contributions import contributions
from harmonizer.analysis.diff import diff
from harmonizer.analysis.gold import gold_scores
from harmonizer.analysis.intervals import interval
from harmonizer.analysis.mentions import mention_statistics
from harmonizer.analysis.own_vote import own_vote
from harmonizer.analysis.pairwise import pairwise, trimming_effect
from harmonizer.analysis.phrases import find_phrases, phrase_compliance, read_phrases
from harmonizer.analysis.result import Analysis
from harmonizer.analysis.screening import screen
from harmonizer.analysis.significance import mann_whitney, paired_test
from harmonizer.analysis.totum_table import write_totum_table
from harmonizer.annotations import Annotations, Span
from harmonizer.concepts import Concept
from harmonizer.corpus import Corpus, Document
from harmonizer.evaluation.scores import Report, Score, score
from harmonizer.formats.corpus_reader import read_corpus
from harmonizer.formats.reading import Receipt, annotate, read, validate
from harmonizer.formats.writing import write
from harmonizer.groups import SemanticGroups
from harmonizer.methods.base import Run
from harmonizer.methods.consensus import Consensus
from harmonizer.methods.harmonization import SilverStandard, harmonize
from harmonizer.methods.stacked.model import Stacked
from harmonizer.methods.totum.model import Totum
from harmonizer.methods.training import load_model, train
from harmonizer.methods.weighted import Weighted
from harmonizer.problems import InputError, Problem
from harmonizer.trimming import STOP_WORDS

__all__ = [
    "STOP_WORDS",
    "Analysis",
    "Annotations",
    "Concept",
    "Consensus",
    "Corpus",
    "Document",
    "InputError",
    "Problem",
    "Receipt",
    "Report",
    "Run",
    "Score",
    "SemanticGroups",
    "SilverStandard",
    "Span",
    "Stacked",
    "Totum",
    "Weighted",
    "annotate",
    "compare_methods",
    "concept_scores",
    "contributions",
    "diff",
    "find_phrases",
    "gold_scores",
    "harmonize",
    "interval",
    "load_model",
    "mann_whitney",
    "mention_statistics",
    "own_vote",
    "paired_test",
    "pairwise",
    "phrase_compliance",
    "read",
    "read_corpus",
    "read_phrases",
    "score",
    "screen",
    "train",
    "trimming_effect",
    "validate",
    "write",
    "write_totum_table",
]
