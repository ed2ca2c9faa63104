"""Deciding about a run's vote. The pages for that are in `analyses`, since they lead back to screening."""

from assessment.common.steps import RUN, Argument, Step

_REASON = "Its team sees this. Empty lets the run vote again."
_ADMITTED = "If not, the run is left to screening again."

STEPS = [
    Step(
        "exclude",
        RUN,
        "assessment.submissions.exclusions.exclude_or_restore",
        help="Keep a run out of the vote. It is still scored and ranked.",
        arguments=[Argument("reason", str, _REASON, limits={"max_length": 500, "allow_blank": True})],
        page=False,
    ),
    Step(
        "admit",
        RUN,
        "assessment.submissions.exclusions.admit",
        help="Let a run vote although screening flags it as spam or a copy.",
        arguments=[Argument("admitted", bool, _ADMITTED, True, flag="--admitted/--undo")],
        page=False,
    ),
]
