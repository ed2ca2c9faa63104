"""An analysis whose counts add up over shards."""

from collections import Counter
from collections.abc import Sequence

from pydantic import Field

from harmonizer import Analysis
from harmonizer.plugins import ALL_RUNS, ANALYSES, Inputs, Layout, ShardedAnalyser, bare_table
from harmonizer.tables import Shard

Part = dict[str, dict[str, int]]


@ANALYSES.register("lengths")
class Lengths(ShardedAnalyser):
    """Count each run's long spans."""

    label = "Long spans"
    question = "Does any run prefer long spans?"
    inputs = (ALL_RUNS,)
    layouts = (
        Layout("runs", "Long spans", "name", "spans long long_share", chart="bars", charted="long_share"),
    )

    longer_than: int = Field(default=20, ge=0, description="A span with more characters than this is long.")

    def count(self, given: Inputs, shard: Shard) -> Part:
        part = {}
        for run in given["runs"]:
            spans = bare_table(shard, run.annotations, given.stop_words)
            is_long = spans.end - spans.start > self.longer_than
            part[str(run)] = {"spans": len(spans), "long": int(is_long.sum())}
        return part

    def combine(self, given: Inputs, parts: Sequence[Part]) -> Analysis:
        rows = []
        for name in sorted(map(str, given["runs"])):
            total = sum((Counter(part[name]) for part in parts), Counter[str]())
            spans, long = total["spans"], total["long"]
            rows.append(
                {"name": name, "spans": spans, "long": long, "long_share": long / spans if spans else None}
            )
        return self.result(given, {"runs": rows})
