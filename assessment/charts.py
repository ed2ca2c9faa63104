"""Charts as SVG text, in one style. A chart is a value, so the same one is drawn only once."""

import base64
import io
import threading
import warnings
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Protocol

from harmonizer.problems import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INK, _ACCENT, _LINE = "#1d2733", "#0b5c7a", "#d9dfe6"
_STYLE = {
    # The browser sets the text, so that names in any script show. A $ in a name is no formula.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "svg.hashsalt": "calbc",
    "font.size": 10,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
    "axes.edgecolor": _LINE,
    "axes.axisbelow": True,
    "grid.color": _LINE,
}
_LONGEST_LABEL = 28
# Matplotlib's settings are global, and the web server has threads.
_drawing = threading.Lock()


class Chart(Protocol):
    """A frozen dataclass with a row for each label."""

    @property
    def labels(self) -> tuple[str, ...]: ...

    @property
    def axis(self) -> str: ...

    def draw(self, axes: "Axes") -> None: ...

    def __hash__(self) -> int: ...


@dataclass(frozen=True)
class Intervals:
    """A ratio for each label, as a percentage, with the ends of its interval where they are known."""

    axis: str
    labels: tuple[str, ...]
    points: tuple[tuple[float | None, float | None, float | None], ...]

    def draw(self, axes: "Axes") -> None:
        for place, (value, low, high) in enumerate(self.points):
            if low is not None and high is not None:
                axes.plot([100 * low, 100 * high], [place] * 2, color=_ACCENT, alpha=0.4, lw=5, clip_on=False)
            if value is not None:
                axes.plot(100 * value, place, "o", color=_ACCENT, clip_on=False)
        low, high = axes.get_xlim()
        axes.set_xlim(max(low - 2, 0), min(high + 2, 100))


@dataclass(frozen=True)
class Bars:
    axis: str
    labels: tuple[str, ...]
    counts: tuple[int, ...]

    def draw(self, axes: "Axes") -> None:
        bars = axes.barh(range(len(self.counts)), self.counts, color=_ACCENT, height=0.6)
        axes.bar_label(bars, [f"{count:,}" for count in self.counts], padding=4)
        axes.set_xlim(0, 1.15 * max([*self.counts, 1]))
        axes.locator_params(axis="x", integer=True, nbins=5)


@lru_cache(maxsize=256)
def as_svg(chart: Chart) -> str:
    # Only here, so that a process that draws nothing never loads it.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with _drawing, rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        rows, output = max(len(chart.labels), 1), io.StringIO()
        figure = Figure(figsize=(5.6, 0.7 + 0.28 * rows), layout="constrained")
        axes = figure.add_subplot(xlabel=chart.axis)
        chart.draw(axes)
        axes.set_yticks(
            range(len(chart.labels)), [printable(label, _LONGEST_LABEL) for label in chart.labels]
        )
        axes.set_ylim(rows - 0.5, -0.5)
        axes.tick_params(length=0)
        axes.grid(axis="x")
        figure.savefig(output, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return output.getvalue()


def as_data_url(chart: Chart) -> str:
    """For a page that must stand alone."""
    return "data:image/svg+xml;base64," + base64.b64encode(as_svg(chart).encode()).decode()
