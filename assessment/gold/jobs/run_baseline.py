"""The job that trains a tagger on training gold, and enters its output as a seed run."""

import harmonizer
from assessment.loading import open_annotations, open_corpus
from assessment.models import Gold, Job, Round, Submission, Team, Worker
from assessment.models.jobs import Commit, JobKind
from assessment.rounds.follow_up import enqueue_missing_checks
from assessment.storage import store

_FILE_NAME = "baseline.jsonl.gz"


def _system() -> Team:
    """A team may have taken the plain name."""
    name, number = "baseline", 1
    while (team := Team.objects.named(name).first()) is not None and not team.is_seed:
        number += 1
        name = f"baseline {number}"
    return team or Team.objects.create(name=name, is_seed=True)


@JobKind("baseline", "Train and run the baseline", Gold, queue=Worker.LONG)
def run_baseline(job: Job, gold: Gold) -> Commit:
    corpus, progress = open_corpus(gold.round.corpus), job.note_progress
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
