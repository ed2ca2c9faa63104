from assessment.common.steps import ROUND, RUN, Argument, Step

STEPS = [
    Step(
        "rescore",
        ROUND,
        "assessment.results.rescoring.rescore",
        help="Rank against the test gold that waits. A dry run says how the ranks would move.",
        done="The leaderboard is changed.",
        # Its command first waits for the new scores.
        command=False,
    ),
    Step(
        "rank",
        RUN,
        "assessment.results.rescoring.set_ranked",
        help="For organisers: give a rank to a run that was taken for a copy of the answers, or take it.",
        arguments=[Argument("ranked", bool)],
        command=False,
    ),
]
