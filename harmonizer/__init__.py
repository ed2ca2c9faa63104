"""Read, score and harmonise named-entity annotations, with no server and no database.

The public interface is the `__all__` of this module, and of `plugins`, `pipeline`, `tables`, `storage`,
`files`, `problems` and `testing`. Everything else is private and may change.
"""

from typing import TYPE_CHECKING

from harmonizer.core.exports import import_on_use

if TYPE_CHECKING:
    from harmonizer.analyses.compare import compare_methods
    from harmonizer.analyses.concepts import concept_scores
    from harmonizer.analyses.contributions import contributions
    from harmonizer.analyses.diff import diff
    from harmonizer.analyses.gold_scores import gold_scores
    from harmonizer.analyses.interval import interval
    from harmonizer.analyses.mann_whitney import mann_whitney
    from harmonizer.analyses.mentions import mention_statistics
    from harmonizer.analyses.own_vote import own_vote
    from harmonizer.analyses.paired_test import paired_test
    from harmonizer.analyses.pairwise import pairwise
    from harmonizer.analyses.phrases import find_phrases, phrase_compliance, read_phrases
    from harmonizer.analyses.screen import screen
    from harmonizer.analyses.shared.result import Analysis
    from harmonizer.analyses.totum_table import write_totum_table
    from harmonizer.analyses.trimming import trimming_effect
    from harmonizer.baseline.model import Baseline, load_baseline, train_baseline
    from harmonizer.core.annotations import Annotations, Span
    from harmonizer.core.concepts import Concept
    from harmonizer.core.corpus import Corpus, Document
    from harmonizer.core.groups import SemanticGroups
    from harmonizer.core.languages import LANGUAGES, stop_words_of
    from harmonizer.core.problems import InputError, Problem
    from harmonizer.core.references import as_reference
    from harmonizer.core.runs import Run
    from harmonizer.core.trimming import STOP_WORDS
    from harmonizer.export.writing import write
    from harmonizer.ingest.corpus_reader import read_corpus
    from harmonizer.ingest.found_groups import groups_in
    from harmonizer.ingest.lists.equivalents import Equivalents, read_equivalents
    from harmonizer.ingest.reading import annotate, read, validate
    from harmonizer.ingest.receipts import Receipt
    from harmonizer.methods.consensus import Consensus
    from harmonizer.methods.shared.harmonization import SilverStandard
    from harmonizer.methods.shared.model import Model, load_model
    from harmonizer.methods.shared.recommendation import recommend_method
    from harmonizer.methods.stacked import Stacked
    from harmonizer.methods.totum import Totum
    from harmonizer.methods.weighted import Weighted
    from harmonizer.metrics.shared.scores import Report, Score
    from harmonizer.pipeline.build import harmonize, train
    from harmonizer.pipeline.scoring import score
    from harmonizer.review.answers import Answer, Answers, collect_answers
    from harmonizer.review.files import read_answers
else:
    __getattr__, __dir__ = import_on_use(__name__)

__all__ = [
    "LANGUAGES",
    "STOP_WORDS",
    "Analysis",
    "Annotations",
    "Answer",
    "Answers",
    "Baseline",
    "Concept",
    "Consensus",
    "Corpus",
    "Document",
    "Equivalents",
    "InputError",
    "Model",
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
    "as_reference",
    "collect_answers",
    "compare_methods",
    "concept_scores",
    "contributions",
    "diff",
    "find_phrases",
    "gold_scores",
    "groups_in",
    "harmonize",
    "interval",
    "load_baseline",
    "load_model",
    "mann_whitney",
    "mention_statistics",
    "own_vote",
    "paired_test",
    "pairwise",
    "phrase_compliance",
    "read",
    "read_answers",
    "read_corpus",
    "read_equivalents",
    "read_phrases",
    "recommend_method",
    "score",
    "screen",
    "stop_words_of",
    "train",
    "train_baseline",
    "trimming_effect",
    "validate",
    "write",
    "write_totum_table",
]
