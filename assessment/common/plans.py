"""Saying what a step will do before doing it.

An action that cannot be undone takes `confirmed`. Under its lock it works out its effects and calls
`require_confirmation`, so what a person agreed to is exactly what happens.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from harmonizer.core.signature import digest_of

Confirmation = str | None
"""The digest of the plan that a person agreed to, or "" if they have seen none yet.

None means that there is nobody to ask, as for a script.
"""


@dataclass(frozen=True)
class Plan:
    """`step` names it in the imperative, as its button does. Each of the `effects` is a sentence."""

    step: str
    effects: tuple[str, ...]

    @property
    def digest(self) -> str:
        return digest_of([self.step, self.effects])


class Unconfirmed(Exception):
    """Nothing was done, since the person has not agreed to this plan."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.step)
        self.plan = plan


def require_confirmation(step: str, effects: Iterable[str], confirmed: Confirmation) -> None:
    """A step without effects needs none."""
    if confirmed is None:
        return
    plan = Plan(step, tuple(effects))
    if plan.effects and confirmed != plan.digest:
        raise Unconfirmed(plan)
