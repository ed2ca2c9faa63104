"""The job that trains a tagger on training gold, and enters its output as a seed run."""

import harmonizer
from assessment.jobs.queueing import Commit
from assessment.models import Gold, Round, Submission, Team
from assessment.models.loading import open_annotations, open_corpus
from assessment.rounds.follow_up import enqueue_missing_checks
from assessment.storage import store
from harmonizer.core.corpus import Progress

_FILE_NAME = "baseline.jsonl.gz"


def _system() -> Team:
    """A team may have taken the plain name."""
    name, number = "baseline", 1
    while (team := Team.objects.named(name).first()) is not None and not team.is_seed:
        number += 1
        name = f"baseline {number}"
    return team or Team.objects.create(name=name, is_seed=True)


def run_baseline(gold: Gold, progress: Progress) -> Commit:
    corpus = open_corpus(gold.round.corpus)
    baseline = harmonizer.train_baseline(open_annotations(gold.stored, corpus), progress=progress)
    with store.scratch() as folder:
        harmonizer.write(baseline.tag(corpus, progress=progress), folder / _FILE_NAME)
        sha256, size = store.keep(folder / _FILE_NAME)

    def commit() -> None:
        if (current := gold.round.locked()).state != Round.State.CLOSED:
            Submission.objects.create(
                round=current, team=_system(), name="crf", file_name=_FILE_NAME, sha256=sha256, size=size
            )
            enqueue_missing_checks(current)

    return commit
