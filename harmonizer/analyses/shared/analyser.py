"""Which tables of each analysis a person is shown, and what they and their columns are called."""

from typing import Literal, NamedTuple


class Layout(NamedTuple):
    """A line for each distinct `labels`, with the `values`. Lists of columns are separated by spaces.

    There is a sheet for each combination of the `facets`. With `across`, its values become the columns.
    """

    table: str
    title: str
    labels: str
    values: str
    facets: str = ""
    across: str = ""
    about: str = ""
    chart: Literal["bars", "heat map", "intervals"] | None = None
    charted: str = ""
    if_empty: str = ""


_SCORES = "reference submitted agreement precision recall f1"
_VERDICTS = "count right wrong still_wrong"
_ON_GOLD = (
    Layout("scores", "F on gold", "name", "f1", "gold group", "match", chart="bars", charted="f1"),
    Layout("scores", "Counts on gold", "name", _SCORES, "gold group match"),
)

LAYOUTS: dict[str, tuple[Layout, ...]] = {
    "screen": (
        Layout("flags", "Flags", "team run group code reason", "", if_empty="No run is flagged."),
        Layout(
            "evidence",
            "Evidence",
            "name closest",
            "f1 spans mean_spans mean_length text_share",
            "group",
            about="F is the exact agreement with the closest run of another team. Means are by document "
            "for spans, and in characters for length.",
        ),
    ),
    "compare": (
        *_ON_GOLD,
        Layout("counts", "Spans in the whole corpus", "name", "spans", across="group"),
        Layout("warnings", "Warnings", "name reason", ""),
    ),
    "gold-scores": _ON_GOLD,
    "interval": (Layout("intervals", "F and its interval", "group match", "f1 low high", chart="intervals"),),
    "paired-test": (
        Layout(
            "differences",
            "The first run's F less the second's",
            "group match",
            "first second difference low high p_value",
            about="Low and high bound the difference. A small p says that chance hardly explains it.",
            chart="intervals",
        ),
    ),
    "mann-whitney": (
        Layout(
            "tests",
            "Mann-Whitney test on F",
            "group match",
            "first_systems second_systems first_median second_median u p_value",
        ),
    ),
    "pairwise": (
        Layout(
            "pairs",
            "Agreement between runs",
            "reference_run",
            "covered_share covered",
            "group match",
            "evaluated_run",
            about="The percentage (and number) of the row's spans that the column's run matches. "
            "The group 'boundaries' compares edges whatever the group.",
            chart="heat map",
            charted="covered_share",
        ),
    ),
    "trimming": (
        Layout("runs", "Spans before and after trimming", "name", "before shortened dropped after"),
        Layout(
            "pairs",
            "Agreements gained by trimming",
            "reference_run",
            "gain",
            "group match",
            "evaluated_run",
            chart="heat map",
            charted="gain",
        ),
    ),
    "phrases": (
        Layout(
            "compliance",
            "Spans and noun phrases",
            "name",
            "covered_share covered",
            "direction",
            "match",
            about="The percentage (and number) of the first kind that equal one of the second (exact), "
            "or lie within one (nested).",
            chart="bars",
            charted="covered_share",
        ),
    ),
    "contributions": (
        Layout(
            "teams", "By team", "team", "runs spans only_here", about="Only here: no other team has them."
        ),
        Layout("runs", "By run", "name", "documents spans only_here with_concept concepts"),
        Layout("groups", "By group", "name", "spans", across="group", chart="bars", charted="spans"),
        Layout(
            "terminologies",
            "By terminology",
            "name terminology",
            "spans concepts",
            if_empty="No run gives concepts.",
        ),
        Layout(
            "granularity",
            "From sentence to document",
            "name",
            "units annotated annotated_share mean_spans mean_concepts",
            "unit",
        ),
    ),
    "mentions": (
        Layout(
            "summary",
            "Vocabulary",
            "name",
            "mentions distinct distinct_share only_here only_here_share",
            "group",
            about="Only here: the distinct texts that no other row has.",
            chart="bars",
            charted="distinct_share only_here_share",
        ),
        Layout("frequent", "Most frequent mentions", "text", "count only_here", "group name"),
    ),
    "concepts": (
        Layout(
            "scores",
            "Concept scores",
            "group level",
            f"{_SCORES} reference_alternatives submitted_alternatives",
            about="Alternatives are the mean number of concepts of a span that has any.",
        ),
    ),
    "diff": (
        Layout(
            "changes",
            "Changes",
            "change",
            _VERDICTS,
            "group",
            about="Right and wrong are judged where there is gold. Still wrong: wrong before and after.",
            chart="bars",
            charted="right wrong still_wrong",
        ),
        Layout("examples", "Most frequent changes", "change group old new", _VERDICTS),
    ),
    "own-vote": (
        Layout(
            "scores",
            "F with and without the team's own vote",
            "team run",
            "f1 f1_without_own_vote difference",
            "group match",
            chart="bars",
            charted="f1 f1_without_own_vote",
        ),
    ),
}

TITLES = {
    "f1": "F",
    "f1_without_own_vote": "F without own vote",
    "p_value": "p",
    "u": "U",
    "reference_run": "Reference",
    "text_share": "% of text",
    "annotated_share": "% annotated",
    "covered_share": "% matched",
    "distinct_share": "% distinct",
    "only_here_share": "% only here",
}
