"""Which function does which job."""

from collections.abc import Sequence

from assessment.analyses import jobs as analysing
from assessment.gold.jobs import load_gold as reading_gold
from assessment.gold.jobs import run_baseline
from assessment.handouts.jobs import check_handouts as handouts
from assessment.handouts.jobs.send_announcement import send_announcement
from assessment.jobs.queueing import Commit, part_results, shards_of, updating
from assessment.models import Job
from assessment.releases.jobs import build_release, correct_release, write_editions
from assessment.results.jobs import compare_with_best, score_run, send_notice, write_archive
from assessment.review.jobs import estimate_quality, rank_questions
from assessment.review.jobs.draw_sentences import draw_sentences
from assessment.rounds.jobs import convert_corpus
from assessment.rounds.jobs.load_corpus import load_corpus
from assessment.submissions import jobs as validating
from harmonizer.core.corpus import Progress


def do_together(jobs: Sequence[Job], progress: Progress) -> list[Commit]:
    """A job and its `scoring.companions`."""
    first, *companions = jobs
    return (
        score_run.score_parts(jobs, first.release) if companions and first.release else [do(first, progress)]
    )


def do(job: Job, progress: Progress) -> Commit:
    submission, release, shard = job.submission, job.release, job.shard
    match job.kind:
        case Job.Kind.CORPUS if job.corpus:
            return load_corpus(job.corpus, progress)
        case Job.Kind.GOLD if job.gold:
            return reading_gold.load_gold(job.gold, progress)
        case Job.Kind.VALIDATE if submission and job.parent and shard is not None:
            part = validating.read_part(submission, shard, job.parent.parts.count(), progress)
            return updating(job, result=part)
        case Job.Kind.VALIDATE if submission:
            return validating.validate_submission(submission, list(part_results(job)), progress)
        case Job.Kind.TRAIN if release:
            return build_release.train(release, progress)
        case Job.Kind.BUILD if release and shard is not None:
            return updating(
                job, result=build_release.build_shards(release, shards_of(job, release.round.corpus))
            )
        case Job.Kind.BUILD if release:
            return build_release.assemble(release, part_results(job))
        case Job.Kind.SCORE if submission and release and shard is not None:
            return score_run.score_parts([job], release)[0]
        case Job.Kind.SCORE if submission and release:
            return score_run.add_up(submission, release, part_results(job))
        case Job.Kind.EDIT if release:
            return correct_release.apply_corrections(release)
        case Job.Kind.EDITIONS if release and job.options:
            return write_editions.write_format(
                release, job.options["documents"], job.options["format"], progress
            )
        case Job.Kind.EDITIONS if release:
            return write_editions.write_editions(release)
        case Job.Kind.ARCHIVE if release:
            return write_archive.write_archive(release)
        case Job.Kind.ANALYSE if job.analysis:
            return analysing.analyse(job.analysis, progress)
        case Job.Kind.NOTICE if submission and release:
            return send_notice.send_notice(submission, release)
        case Job.Kind.ANNOUNCE if job.announcement:
            return send_announcement(job.announcement)
        case Job.Kind.RANK_TEST if release:
            return compare_with_best.compare_with_best(job.options["round"], release)
        case Job.Kind.BASELINE if job.gold:
            return run_baseline.run_baseline(job.gold, progress)
        case Job.Kind.CONVERT if job.corpus:
            return convert_corpus.convert_corpus(job.corpus, job.options["format"], progress)
        case Job.Kind.HANDOUTS if job.corpus:
            return handouts.check_handouts(job.options["round"], job.corpus)
        case Job.Kind.ASK if job.review:
            return rank_questions.rank_questions(job.review, progress)
        case Job.Kind.SAMPLE if job.review:
            return draw_sentences(job.review, progress)
        case Job.Kind.ESTIMATE if job.review:
            return estimate_quality.estimate_quality(job.review, progress)
    raise ValueError(f"Job {job.pk} lacks the rows that its kind needs.")
