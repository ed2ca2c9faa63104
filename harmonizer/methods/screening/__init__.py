"""Screening: finding spam and copies among the runs, and keeping them out of every method's vote."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from harmonizer.core.corpus import Progress, no_progress
from harmonizer.core.problems import InputError
from harmonizer.core.runs import Run, in_order, voters
from harmonizer.core.trimming import STOP_WORDS
from harmonizer.methods.screening.findings import TOO_THICK, Screening


def screened(
    runs: Iterable[Run], *, stop_words: Collection[str] = STOP_WORDS, progress: Progress = no_progress
) -> list[Run]:
    """The runs in order, each with what screening decided. If all have that already, it stands."""
    runs = in_order(runs)
    if all(run.screened is not None or run.abstention for run in runs):
        return runs
    runs = [replace(run, screened=None) for run in runs]
    return Screening(voters(runs), stop_words, progress).decided(runs)


def set_aside_notes(runs: Iterable[Run]) -> list[str]:
    """A sentence for each run that screening took a vote from."""
    return [f"{run}: {run.screened.reason}" for run in runs if run.screened and run.screened.reason]


def can_admit_any(runs: Iterable[Run]) -> bool:
    """Whether admitting some run would give it back a vote."""
    return any(run.screened and run.screened.reason not in ("", TOO_THICK) for run in runs)


@contextmanager
def explain_runs_set_aside(runs: Sequence[Run]) -> Iterator[None]:
    """A refusal for want of runs would make no sense without those that screening took away."""
    try:
        yield
    except InputError as error:
        notes, first = set_aside_notes(runs), error.problems[0]
        if not notes or first.code not in ("too-few-teams", "missing-run"):
            raise
        advice = ["Admit a run to let it vote: on its page, or with --admit TEAM/RUN."]
        message = " ".join([first.message, *notes[:10], *(advice if can_admit_any(runs) else [])])
        raise InputError([replace(first, message=message), *error.problems[1:]]) from None
