from django import template

register = template.Library()

_MATCH_NAMES = {"exact": "Exact", "nested": "Nested", "cos98": "Cosine 0.98", "cos90": "Cosine 0.90"}


@register.filter
def percent(ratio: float | None) -> str:
    return "n/a" if ratio is None else f"{100 * ratio:.1f}"


@register.filter
def match_name(match: str) -> str:
    return _MATCH_NAMES[match]


@register.filter
def pairs(counts: dict[str, int]) -> list[tuple[str, int]]:
    """Commonest first. A template's `counts.items` would find a user's label called `items` instead."""
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
