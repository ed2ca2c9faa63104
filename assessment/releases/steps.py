from assessment.common.steps import BUILD, Button, Step

STEPS = [
    Step(
        "publish",
        BUILD,
        "assessment.releases.actions.publish",
        help="Publish the build. That cannot be undone.",
        done="{row.title} is published.",
        # Its command also takes a round, for that round's newest build.
        command=False,
    ),
    Step(
        "discard",
        BUILD,
        "assessment.releases.actions.discard",
        help="Delete a build that is not published, with its reports and the corrections made from it.",
        done="{row.title} is discarded.",
        button=Button("Discard the build", look="danger", when=lambda build: not build.published_at),
    ),
]
