"""Read, score and harmonise named-entity annotations, with no server and no database.

The names in `__all__` are the public interface. Every submodule, and every name that starts with an
underscore, is private and may change.
"""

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
    "harmonize",
    "load_model",
    "read",
    "read_corpus",
    "score",
    "train",
    "validate",
    "write",
]
