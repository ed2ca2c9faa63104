"""A round's corpus, seed runs and gold: adding, replacing and removing them."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assessment.actions import drafts, rounds, uploads
from assessment.models import Corpus, Gold, Round, Submission, Upload, User
from assessment.web.confirming import confirmation
from assessment.web.organising.forms import CorpusForm, GoldForm, SeedForm
from assessment.web.organising.setup import one_of_several, refusals_in
from assessment.web.shortcuts import showing_outcome, shown_round, user_of


def _add_seed(round: Round, by: User, *, system: str, file: Any, format: str) -> None:
    uploads.load_seed(Submission(round=round, format=format), system, file, by=by)


def _add_gold(round: Round, by: User, *, role: str, file: Any, format: str) -> None:
    uploads.load_gold(Gold(round=round, role=role, format=format), file, by=by)


def _replace_corpus(round: Round, by: User, *, file: Any, format: str) -> None:
    rounds.replace_corpus(round, uploads.load_corpus(Corpus(format=format), file, by=by), by=by)


_FORMS: dict[str, Any] = {
    "seed": (SeedForm, _add_seed),
    "gold": (GoldForm, _add_gold),
    "corpus": (CorpusForm, _replace_corpus),
}


def files_page(request: HttpRequest, slug: str) -> HttpResponse:
    round, forms = shown_round(request, slug), {}
    for name, (kind, act) in _FORMS.items():
        form = forms[name] = one_of_several(request, kind, name)
        if form.is_valid():
            with refusals_in(form):
                act(shown_round(request, slug), user_of(request), **form.cleaned_data)
                return redirect("organise:files", slug)
    seeds = list(round.submissions.filter(team__is_seed=True).with_replacement().select_related("team"))
    gold = list(round.gold.all())
    files = [round.corpus, *seeds, *gold]
    context = {
        "round": round,
        "forms": forms,
        "seeds": seeds,
        "gold": gold,
        "rejected": [file for file in files if file.state == Upload.State.REJECTED],
        "is_live": any(file.state == Upload.State.PENDING for file in files),
    }
    if round.state == Round.State.DRAFT:
        context["losses"] = drafts.effects_of_change(round, ["corpus"])
    return render(request, "organise/files.html", context)


@require_POST
def remove_seed(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Submission, pk=pk, team__is_seed=True)
    with showing_outcome(request, f"The seed run {run} is removed."):
        drafts.remove_seed(run, by=user_of(request), confirmed=confirmation(request))
    return redirect("organise:files", run.round.slug)


@require_POST
def remove_gold(request: HttpRequest, pk: int) -> HttpResponse:
    gold = get_object_or_404(Gold, pk=pk)
    with showing_outcome(request, f"The gold “{gold}” is removed."):
        drafts.remove_gold(gold, by=user_of(request), confirmed=confirmation(request))
    return redirect("organise:files", gold.round.slug)
