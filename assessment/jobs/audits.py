"""The jobs of an audit: draw its sentences, and estimate each release's quality from the finished ones."""

from typing import Any

import harmonizer
from assessment.jobs.queueing import Commit, enqueue_once, update
from assessment.models import Answer, AuditSentence, Job, Release, Review, Round
from assessment.models.loading import open_annotations, open_corpus
from assessment.models.records import Quality
from assessment.models.verdicts import as_span, collected
from harmonizer.pipeline import Auditing, Sample, Sampling, run_locally
from harmonizer.tables import Progress

_NEWEST_BUILDS = 5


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


def _outdated(review: Review) -> list[Release]:
    """Among the published releases and the newest builds."""
    built = review.round.releases.filter(state=Release.State.BUILT).defer("runs", "manifest", "changes")
    shown = dict.fromkeys([*built.exclude(published_at=None), *built[:_NEWEST_BUILDS]])
    if not review.sentences.exclude(done_at=None).exists():
        return [release for release in built if release.quality]
    return [release for release in shown if release.quality.get("revision") != review.audit_revision]


def enqueue_estimate(round: Round) -> None:
    """The caller holds the round's lock."""
    if (review := Review.objects.filter(round=round).first()) and _outdated(review):
        enqueue_once(Job.Kind.ESTIMATE, review)


def estimate_quality(review: Review, progress: Progress) -> Commit:
    round, done = review.round, list(review.sentences.exclude(done_at=None))
    corpus, releases, found = open_corpus(round.corpus), _outdated(review), dict[Release, Any]()
    if not done:
        found = {release: {} for release in releases}
    spans = (as_span(row.sentence["document"], mention) for row in done for mention in row.mentions)
    truth = harmonizer.collect_answers(corpus, (harmonizer.Answer(span, True) for span in spans)).accepted
    sample: Sample = {"sentences": [row.sentence for row in done], "total": review.corpus_sentences}
    for number, release in enumerate(releases if done else ()):
        progress(number, len(releases))
        answers = collected(Answer.objects.of(round).filter(pk__lte=release.answered_through), round, corpus)
        silver = open_annotations(release.stored, corpus)
        quality: Quality = {"revision": review.audit_revision, "sentences": len(done), "estimates": []}
        try:
            audit = run_locally(
                Auditing(silver, sample, truth, answers=answers, stop_words=round.trimmed_words)
            )
            quality["estimates"] = audit["estimates"]
        except harmonizer.InputError as error:
            quality["problem"] = error.problems[0].message
        found[release] = quality

    def commit() -> None:
        current = round.locked()
        for release, quality in found.items():
            update(release, quality=quality)
        enqueue_estimate(current)

    return commit
