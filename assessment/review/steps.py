from assessment.common.steps import REVIEWER, Step

STEPS = [
    Step(
        "remove",
        REVIEWER,
        "assessment.review.actions.remove_reviewer",
        help="For organisers: remove a reviewer, or revoke an invitation. Their answers stay.",
        done="Removed.",
        command=False,
    ),
]
