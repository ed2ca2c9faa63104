"""The chart that goes with a sheet of an analysis."""

from assessment.common import charts
from harmonizer.analyses.shared.sheets import Sheet, title_of

# Beyond these a chart is unreadable, and the table has everything.
_MOST_BARS, _MOST_RUNS = 200, 30


def chart_of(sheet: Sheet) -> charts.Chart | None:
    layout, lines = sheet.layout, sheet.lines
    if layout.chart is None or not lines:
        return None
    labels, names = tuple(" ".join(key) for key in lines), layout.charted.split()
    if layout.chart == "intervals":
        name = "difference" if "difference" in layout.values else "f1"
        points = tuple((row[name], row["low"], row["high"]) for row in sheet.rows)
        return charts.Intervals(title_of(name), labels, points, is_signed=name == "difference")
    if layout.across:
        series = sheet.across
        by_column = [{row[layout.across]: row for row in rows} for rows in lines.values()]
        table = [[line.get(column, {}).get(names[0]) for column in series] for line in by_column]
    else:
        series = list(map(title_of, names))
        table = [[rows[0][name] for name in names] for rows in lines.values()]
    values = tuple(
        tuple(100 * value if isinstance(value, float) else value for value in row) for row in table
    )
    if all(value is None for row in values for value in row):
        return None
    axis = title_of(names[0]) if len(names) == 1 else ""
    if layout.chart == "bars":
        is_readable = len(labels) * len(series) <= _MOST_BARS
        return charts.GroupedBars(axis, labels, tuple(series), values) if is_readable else None
    return charts.HeatMap(axis, labels, tuple(series), values) if len(labels) <= _MOST_RUNS else None
