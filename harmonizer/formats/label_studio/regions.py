"""The results of one annotation in Label Studio, as mentions.

Each control of a project gives a result of its own, so several results can describe one region of the text.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from harmonizer.core.problems import ProblemLog, quoted, refusal
from harmonizer.formats.base.labels import CACHED_LABELS, parse_columns
from harmonizer.formats.base.raw import LabelSet, RawMention
from harmonizer.formats.shared.features import concepts_in, is_concept_id
from harmonizer.formats.shared.json.records import Record, field, objects, offset, scalar
from harmonizer.formats.shared.json.shapes import every, first

_MAX_DEPTH = 16
Path = tuple[str, ...]
"""The way down a taxonomy to a label. A plain label is a path of one step."""


class Result(NamedTuple):
    """`control` gave the `value` to a `region` of the text that is shown as `shown`."""

    control: str
    shown: str
    region: str
    value: Record
    notes: list[Any]


def results_of_annotation(annotation: Record, log: ProblemLog) -> Iterator[Result]:
    for result in objects(annotation, "result"):
        kind, value = scalar(result.get("type")).lower(), field(result, "value", dict)
        _check_kinds([kind, *value])
        if kind == "labels" or "start" in value:
            control, shown, region = (scalar(result.get(key)) for key in ("from_name", "to_name", "id"))
            yield Result(control, shown, region, value, every(result, ("meta.text.*",)))
        else:
            log.skip("relations" if kind in ("relation", "pairwise") else "document labels")


def results_of_row(row: Record) -> Iterator[Result]:
    """JSON-MIN has the values under their control's name, and does not say which text they are on."""
    for control, values in row.items():
        for value in objects(row, control) if lists_regions(values) else ():
            _check_kinds(value)
            yield Result(control, control, "", value, [])


def lists_regions(values: Any) -> bool:
    value = values[0] if isinstance(values, list) and values else None
    if not isinstance(value, dict) or "start" not in value:
        return False
    return any(key.endswith("labels") or key in ("taxonomy", "choices") for key in value)


def _check_kinds(kinds: Iterable[str]) -> None:
    if kind := next((kind for kind in kinds if kind != "labels" and kind.endswith("labels")), None):
        raise refusal("bad-json", f"Only labels on plain text can be read, and this task has {quoted(kind)}.")


def mentions_of(results: Iterable[Result], line: int | None, log: ProblemLog) -> list[RawMention]:
    """The results must be on one text."""
    regions: dict[tuple[int, int, str], list[Result]] = {}
    for result in results:
        key = offset(result.value, "start"), offset(result.value, "end"), result.region
        regions.setdefault(key, []).append(result)
    return [
        RawMention(start, end, _text(in_region), _labels(in_region, log), line)
        for (start, end, _), in_region in regions.items()
    ]


def _text(results: list[Result]) -> str:
    # A text area puts a list of what was typed in its place.
    texts = (result.value.get("text") for result in results)
    # It writes a line break inside a mention as a backslash and an n.
    return next((text for text in texts if isinstance(text, str)), "").replace("\\n", "\n")


def _labels(results: list[Result], log: ProblemLog) -> LabelSet:
    """A taxonomy or a choice gives the label only where no plain label does."""
    labels, picked, concepts = list[Path](), list[Path](), list[str]()
    for control, _, _, value, notes in results:
        labels += ((scalar(label),) for label in every(value, ("labels.*",)))
        for path in every(value, ("taxonomy.*", "choices.*")):
            steps = [scalar(step) for step in (path if isinstance(path, list) else [path])]
            concepts += [step for step in steps if is_concept_id(step)][-1:]
            picked += filter(None, [tuple(step for step in steps[-_MAX_DEPTH:] if not is_concept_id(step))])
        typed = value["text"] if isinstance(value.get("text"), list) else []
        found = [concepts_in(control, scalar(text)) for text in (*typed, *notes)]
        concepts += filter(None, found)
        log.skip("attributes", found.count("") + (first(value, ("number", "rating", "datetime")) is not None))
    log.skip("attributes", len(picked) if labels else 0)
    return _label_set(tuple(labels or picked), ";".join(dict.fromkeys(concepts)))


@lru_cache(CACHED_LABELS)
def _label_set(paths: tuple[Path, ...], concepts: str) -> LabelSet:
    label_set = parse_columns("|".join(path[-1] for path in paths), concepts)
    if all(len(path) == 1 for path in paths):
        return label_set
    broader = _label_set(tuple(path[:-1] or path for path in paths), concepts)
    return LabelSet(label_set.alternatives, broader=broader)
