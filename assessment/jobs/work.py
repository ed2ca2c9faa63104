"""Which function does which job."""

from collections.abc import Sequence

from assessment.analyses import jobs as analysing
from assessment.gold import baselines
from assessment.gold import reading as reading_gold
from assessment.handouts import jobs as handouts
from assessment.jobs.queueing import Commit, part_results, shards_of, updating
from assessment.models import Job
from assessment.releases import building, correcting, editions
from assessment.results import archive, notices, rank_tests, scoring
from assessment.review import audit_jobs, question_jobs
from assessment.rounds import converting, reading
from assessment.submissions import validating
from harmonizer.core.corpus import Progress


def do_together(jobs: Sequence[Job], progress: Progress) -> list[Commit]:
    """A job and its `scoring.companions`."""
    first, *companions = jobs
    return scoring.score_parts(jobs, first.release) if companions and first.release else [do(first, progress)]


def do(job: Job, progress: Progress) -> Commit:
    submission, release, shard = job.submission, job.release, job.shard
    match job.kind:
        case Job.Kind.CORPUS if job.corpus:
            return reading.load_corpus(job.corpus, progress)
        case Job.Kind.GOLD if job.gold:
            return reading_gold.load_gold(job.gold, progress)
        case Job.Kind.VALIDATE if submission and job.parent and shard is not None:
            part = validating.read_part(submission, shard, job.parent.parts.count(), progress)
            return updating(job, result=part)
        case Job.Kind.VALIDATE if submission:
            return validating.validate_submission(submission, list(part_results(job)), progress)
        case Job.Kind.TRAIN if release:
            return building.train(release, progress)
        case Job.Kind.BUILD if release and shard is not None:
            return updating(job, result=building.build_shards(release, shards_of(job, release.round.corpus)))
        case Job.Kind.BUILD if release:
            return building.assemble(release, part_results(job))
        case Job.Kind.SCORE if submission and release and shard is not None:
            return scoring.score_parts([job], release)[0]
        case Job.Kind.SCORE if submission and release:
            return scoring.add_up(submission, release, part_results(job))
        case Job.Kind.EDIT if release:
            return correcting.apply_corrections(release)
        case Job.Kind.EDITIONS if release and job.options:
            return editions.write_format(release, job.options["documents"], job.options["format"], progress)
        case Job.Kind.EDITIONS if release:
            return editions.write_editions(release)
        case Job.Kind.ARCHIVE if release:
            return archive.write_archive(release)
        case Job.Kind.ANALYSE if job.analysis:
            return analysing.analyse(job.analysis, progress)
        case Job.Kind.NOTICE if submission and release:
            return notices.send_notice(submission, release)
        case Job.Kind.ANNOUNCE if job.announcement:
            return notices.send_announcement(job.announcement)
        case Job.Kind.RANK_TEST if release:
            return rank_tests.compare_with_best(job.options["round"], release)
        case Job.Kind.BASELINE if job.gold:
            return baselines.run_baseline(job.gold, progress)
        case Job.Kind.CONVERT if job.corpus:
            return converting.convert_corpus(job.corpus, job.options["format"], progress)
        case Job.Kind.HANDOUTS if job.corpus:
            return handouts.check_handouts(job.options["round"], job.corpus)
        case Job.Kind.ASK if job.review:
            return question_jobs.rank_questions(job.review, progress)
        case Job.Kind.SAMPLE if job.review:
            return audit_jobs.draw_sentences(job.review, progress)
        case Job.Kind.ESTIMATE if job.review:
            return audit_jobs.estimate_quality(job.review, progress)
    raise ValueError(f"Job {job.pk} lacks the rows that its kind needs.")
