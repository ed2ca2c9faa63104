from assessment.jobs.queueing import Commit, enqueue_once, update
from assessment.models import AuditSentence, Job, Review
from assessment.models.loading import open_corpus
from harmonizer.core.corpus import Progress
from harmonizer.review.audit import Sampling


def draw_sentences(review: Review, progress: Progress) -> Commit:
    step = Sampling(corpus := open_corpus(review.round.corpus), count=review.audit_size)
    sample = step.combine([])
    # A shard at a time, or every shard's draw would be held at once.
    for shard in corpus.shards(progress):
        sample = step.combine([sample, step.work(shard.index)])
    rows = [AuditSentence(review=review, place=n, sentence=own) for n, own in enumerate(sample["sentences"])]

    def commit() -> None:
        review.round.locked()
        # A larger draw begins with the smaller one, whose sentences are there already.
        AuditSentence.objects.bulk_create(rows, ignore_conflicts=True, batch_size=500)
        update(review, corpus_sentences=sample["total"])
        if Review.objects.get(pk=review.pk).audit_size > review.audit_size:
            enqueue_once(Job.Kind.SAMPLE, review)

    return commit
