from assessment.common.steps import JOB, Button, Step

STEPS = [
    Step(
        "retry",
        JOB,
        "assessment.jobs.actions.retry",
        help="Queue the job again.",
        done="The job is queued again.",
        button=Button("Retry"),
        command=False,
    ),
]
