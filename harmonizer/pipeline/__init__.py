"""Validating, scoring, building and analysing as steps, which one process or many can run. Public.

Each step has `plan`, `work` and `combine`; see `Step`. The command and the library's functions run them with
`run_locally`, and a server's workers run the same steps a part at a time.
"""

from harmonizer.analyses.shared.gold import MERGED, named_gold
from harmonizer.analyses.shared.warnings import nearly_empty, worse_than_a_run
from harmonizer.core.runs import Screened, voters
from harmonizer.methods.screening import can_admit_any, screened, set_aside_notes
from harmonizer.methods.screening.findings import Screening
from harmonizer.methods.shared.coverage import taken_as_unseen
from harmonizer.methods.shared.model import restore_model
from harmonizer.metrics.shared.errors import KINDS, classify
from harmonizer.metrics.shared.scores import REPORT_FORMAT
from harmonizer.pipeline.analysing import Analysing, analyse
from harmonizer.pipeline.build import Build, build_warnings, prepare
from harmonizer.pipeline.corrections import (
    Correction,
    Scope,
    changes,
    corrected_as_in_format_1,
    holds_changes,
    scope_of,
)
from harmonizer.pipeline.examples import CONTEXT, disputed, in_context, most_disputed
from harmonizer.pipeline.ranking import Verdict, against_best
from harmonizer.pipeline.report import QUOTED_DOCUMENTS, Reporting, Scoring
from harmonizer.pipeline.steps import Step, run_locally
from harmonizer.pipeline.validate import Validated, Validation, parts_for
from harmonizer.pipeline.writing import Writing
from harmonizer.review.amending import amended
from harmonizer.review.answers import Change, Edit
from harmonizer.review.audit import Audit, Auditing, Estimate, Sample, Sampling, Sentence
from harmonizer.review.concept_check import ConceptCheck
from harmonizer.review.concepts import NO_CONCEPT, unified_concept
from harmonizer.review.files import (
    parse_concepts,
    read_sample,
    typed_concepts,
    write_answers,
    write_questions,
    write_sample,
)
from harmonizer.review.lessons import Lessons
from harmonizer.review.questions import Asking, Question, Reading
from harmonizer.review.reviewed import Learning

__all__ = [
    "CONTEXT",
    "KINDS",
    "MERGED",
    "NO_CONCEPT",
    "QUOTED_DOCUMENTS",
    "REPORT_FORMAT",
    "Analysing",
    "Asking",
    "Audit",
    "Auditing",
    "Build",
    "Change",
    "ConceptCheck",
    "Correction",
    "Edit",
    "Estimate",
    "Learning",
    "Lessons",
    "Question",
    "Reading",
    "Reporting",
    "Sample",
    "Sampling",
    "Scope",
    "Scoring",
    "Screened",
    "Screening",
    "Sentence",
    "Step",
    "Validated",
    "Validation",
    "Verdict",
    "Writing",
    "against_best",
    "amended",
    "analyse",
    "build_warnings",
    "can_admit_any",
    "changes",
    "classify",
    "corrected_as_in_format_1",
    "disputed",
    "holds_changes",
    "in_context",
    "most_disputed",
    "named_gold",
    "nearly_empty",
    "parse_concepts",
    "parts_for",
    "prepare",
    "read_sample",
    "restore_model",
    "run_locally",
    "scope_of",
    "screened",
    "set_aside_notes",
    "taken_as_unseen",
    "typed_concepts",
    "unified_concept",
    "voters",
    "worse_than_a_run",
    "write_answers",
    "write_questions",
    "write_sample",
]
