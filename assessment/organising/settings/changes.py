"""Settings that come as data and not from a page: from a TOML file, or through the API."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.forms import model_to_dict

from assessment import deadlines
from assessment.common.plans import Confirmation
from assessment.models import Round, User
from assessment.models.round_settings import SETTINGS
from assessment.organising import actions
from assessment.organising.settings.form import SettingsForm
from assessment.refusals import Refused


def checked_settings(round: Round, settings: Mapping[str, Any]) -> SettingsForm:
    """The form, whose `instance` is the round with these settings on top of its own."""
    data = model_to_dict(round, list(SETTINGS))
    data |= {name: getattr(value, "pk", value) for name, value in settings.items()}
    if "deadline" not in settings and round.deadline:
        data["deadline"] = deadlines.written(round.deadline, deadlines.zone(round.time_zone))
    if corpus := settings.get("corpus"):
        # The form offers a corpus that is still being loaded only if it is the round's own.
        round.corpus_id = getattr(corpus, "pk", corpus)
    if not (form := SettingsForm(data, instance=round, stated=settings.keys())).is_valid():
        faults = [
            f"{name}: {error}" if name in SETTINGS else str(error)
            for name, errors in form.errors.items()
            for error in errors
        ]
        raise Refused(" ".join(faults), "bad-settings")
    return form


@transaction.atomic
def update_settings(
    round: Round, settings: Mapping[str, Any], *, by: User | None, confirmed: Confirmation = None
) -> Round:
    edited = Round.objects.get(pk=round.pk)
    # The form would pass over a fixed setting in silence. As a draft it has none, and the action refuses it.
    state, edited.state = edited.state, Round.State.DRAFT
    stated = dict(settings)
    if edited.groups_from_gold:
        # The groups and the labels that were taken from the gold stay.
        if not stated.get("groups"):
            stated.pop("groups", None)
        if set((stated.get("labels") or "").splitlines()) <= set(edited.labels.splitlines()):
            stated.pop("labels", None)
    form = checked_settings(edited, stated)
    form.instance.state = state
    return actions.change_settings(form.instance, form.edited | stated.keys(), by=by, confirmed=confirmed)
