"""The job that draws the sentences of an audit."""

from assessment.jobs.queueing import enqueue_once, update
from assessment.loading import open_corpus
from assessment.models import AuditSentence, Job, Review, Worker
from assessment.models.jobs import Commit, JobKind
from harmonizer.review.audit import Sampling


@JobKind("sample", "Draw the sentences of an audit", Review, queue=Worker.MEDIUM)
def draw_sentences(job: Job, review: Review) -> Commit:
    step = Sampling(corpus := open_corpus(review.round.corpus), count=review.audit_size)
    sample = step.combine([])
    # A shard at a time, or every shard's draw would be held at once.
    for shard in corpus.shards(job.note_progress):
        sample = step.combine([sample, step.work(shard.index)])
    rows = [
        AuditSentence(review=review, place=place, sentence=sentence)
        for place, sentence in enumerate(sample["sentences"])
    ]

    def commit() -> None:
        review.round.locked()
        # A larger draw begins with the smaller one, whose sentences are there already.
        AuditSentence.objects.bulk_create(rows, ignore_conflicts=True, batch_size=500)
        update(review, corpus_sentences=sample["total"])
        if Review.objects.get(pk=review.pk).audit_size > review.audit_size:
            enqueue_once("sample", review)

    return commit
