"""Validating, scoring, building and analysing as steps, which one process or many can run. Public.

Each step has `plan`, `work` and `combine`; see `Step`. The command and the library's functions run them with
`run_locally`, and a server's workers run the same steps a task at a time.
"""

from typing import TYPE_CHECKING

from harmonizer.core.exports import import_on_use

if TYPE_CHECKING:
    from harmonizer.methods.screening import screened
    from harmonizer.methods.shared.model import restore_model
    from harmonizer.pipeline.analysing import Analysing
    from harmonizer.pipeline.build import Build, prepare
    from harmonizer.pipeline.ranking import Verdict, against_best
    from harmonizer.pipeline.report import Reporting
    from harmonizer.pipeline.scoring import Scoring
    from harmonizer.pipeline.steps import Step, run_locally
    from harmonizer.pipeline.validate import Validation, parts_for
    from harmonizer.pipeline.writing import Writing
    from harmonizer.review.amending import amended
    from harmonizer.review.answers import Change, Edit
    from harmonizer.review.audit import Audit, Auditing, Sample, Sampling
    from harmonizer.review.concepts import NO_CONCEPT
    from harmonizer.review.files import parse_concepts, write_answers
    from harmonizer.review.lessons import Lessons
    from harmonizer.review.questions import Asking, Question
    from harmonizer.review.reviewed import Learning
else:
    __getattr__, __dir__ = import_on_use(__name__)

__all__ = [
    "NO_CONCEPT",
    "Analysing",
    "Asking",
    "Audit",
    "Auditing",
    "Build",
    "Change",
    "Edit",
    "Learning",
    "Lessons",
    "Question",
    "Reporting",
    "Sample",
    "Sampling",
    "Scoring",
    "Step",
    "Validation",
    "Verdict",
    "Writing",
    "against_best",
    "amended",
    "parse_concepts",
    "parts_for",
    "prepare",
    "restore_model",
    "run_locally",
    "screened",
    "write_answers",
]
