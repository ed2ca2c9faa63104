"""Asking for analyses, and keeping a run out of the vote."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db import transaction

from assessment import store, tasks
from assessment.actions import Refused, audit, uploads
from assessment.jobs.queueing import enqueue
from assessment.models import Analysis, Gold, Job, Release, Round, Submission, Upload, User
from harmonizer.core.runs import run_label
from harmonizer.problems import printable, quoted
from harmonizer.signature import VERSION, digest_of

Kind = Analysis.Kind
Layer = Submission | Release | Gold
_WITH_GOLD = (Kind.COMPARE, Kind.GOLD_SCORES, Kind.TOTUM_TABLE)


def exclude(run: Submission, reason: str, *, by: User | None) -> None:
    """The run is still scored and ranked, and has no vote in later builds."""
    if not (reason := printable(" ".join(reason.split()), 499)):
        raise Refused("Give the reason for the exclusion.", "no-reason")
    _set_exclusion(run, reason, by)


def restore_vote(run: Submission, *, by: User | None) -> None:
    _set_exclusion(run, "", by)


@transaction.atomic
def _set_exclusion(run: Submission, reason: str, by: User | None) -> None:
    round, run.exclusion = run.round.locked(), reason[:500]
    run.save(update_fields=["exclusion"])
    name = f"{quoted(str(run), 200)} (upload {run.pk})"
    audit.record(by, round, f"Excluded {name}: {reason}" if reason else f"Let {name} vote again.")


def layer_name(layer: Layer) -> str:
    """Unlike any other in its round."""
    if isinstance(layer, Release):
        return str(layer)
    if isinstance(layer, Gold):
        return f"{layer.role} gold {layer.pk}: {layer}"
    label = run_label(layer.team.name, layer.name)
    return label if layer.counts else f"{label} (upload {layer.pk})"


def _listed(layers: Iterable[Layer]) -> list[dict[str, Any]]:
    """Gold can be deleted, so its record is copied. The others stay as they are."""
    return [
        {"name": layer_name(layer)}
        | ({"stored": layer.stored} if isinstance(layer, Gold) else {str(layer._meta.model_name): layer.pk})
        for layer in layers
    ]


def _round_inputs(round: Round, kind: str) -> dict[str, Any]:
    runs = round.submissions.counting().select_related("team").defer("stored", "receipt").order_by("id")
    inputs: dict[str, Any] = {
        "runs": [
            {"submission": run.pk, "team": run.team.name, "name": run.name}
            # Only the comparison takes votes, so only it is outdated by an exclusion.
            | {key: getattr(run, key) for key in ("trained_on_silver", "exclusion") if kind == Kind.COMPARE}
            for run in runs
        ]
    }
    if kind == Kind.SCREEN and round.reference:
        inputs["reference"] = _listed([round.reference])
    if kind == Kind.GOLD_SCORES:
        inputs["releases"] = _listed(round.releases.filter(state=Release.State.BUILT).order_by("id"))
    for role in Gold.Role.values if kind in _WITH_GOLD else ():
        inputs[role] = _listed(round.gold.filter(role=role, state=Upload.State.ACCEPTED))
    return inputs


def _same(round: Round, kind: str, inputs: dict[str, Any]) -> tuple[str, Analysis | None]:
    key = digest_of([VERSION, kind, inputs, round.public_documents, round.metric])
    usable = round.analyses.filter(key=key, state__in=(Analysis.State.PENDING, Analysis.State.DONE))
    return key, usable.defer("inputs").first()


def current(round: Round, kind: str) -> Analysis | None:
    """The analysis of the runs that count now, if it has been asked for."""
    return _same(round, kind, _round_inputs(round, kind))[1]


@transaction.atomic
def _started(round: Round, kind: str, inputs: dict[str, Any], by: User | None, **fields: Any) -> Analysis:
    """The same inputs give the same result, so asking again returns the first."""
    key, earlier = _same(round := round.locked(), kind, inputs)
    if earlier:
        return earlier
    analysis = Analysis.objects.create(round=round, kind=kind, inputs=inputs, key=key, **fields)
    enqueue(Job.Kind.ANALYSE, analysis=analysis)
    audit.record(by, round, f"Started an analysis. {analysis}: {printable(analysis.subject, 500)}.")
    tasks.dispatch()
    return analysis


def analyse_round(round: Round, kind: str, *, by: User | None, **more: Any) -> Analysis:
    inputs = _round_inputs(round, kind) | more
    if not inputs["runs"]:
        raise Refused("No run counts yet, so there is nothing to analyse.", "no-runs")
    return _started(round, kind, inputs, by, subject=f"{len(inputs['runs'])} run(s)")


def analyse_phrases(round: Round, source: str, file: "File[Any] | None", *, by: User | None) -> Analysis:
    """`source` is `file`, `corpus` for the chunks in the file that the corpus came from, or `spacy`."""
    phrases = {"model": settings.SPACY_MODEL} if source == "spacy" else {"sha256": round.corpus.sha256}
    if source == "file":
        if file is None:
            raise Refused("Choose the file with the noun phrases.", "no-phrases")
        with uploads.on_disk(file) as path:
            phrases = {"sha256": store.keep(path).sha256}
    return analyse_round(round, Kind.PHRASES, by=by, phrases=phrases)


def analyse_layers(round: Round, kind: str, *, by: User | None, **roles: list[Layer]) -> Analysis:
    inputs = {role: _listed(layers) for role, layers in roles.items() if layers}
    names = {role: " · ".join(layer["name"] for layer in layers) for role, layers in inputs.items()}
    subject = "; ".join(f"{own} ({role})" if len(names) > 1 else own for role, own in names.items())
    return _started(round, kind, inputs, by, subject=subject)


def analyse_own_vote(release: Release, *, by: User | None) -> Analysis:
    if release.state != Release.State.BUILT or release.method == Release.Method.EDITED:
        raise Refused(
            "Only a release that a method built, without corrections, can be built without a team.",
            "not-from-a-method",
        )
    inputs = {"runs": release.runs, "version": release.build or release.version}
    return _started(release.round, Kind.OWN_VOTE, inputs, by, release=release, subject=release.title)
