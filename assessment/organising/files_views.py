"""A round's Files tab: its corpus, seed runs, gold, hand-outs and lists of concepts."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assessment.common import receiving
from assessment.common.confirming import confirmation
from assessment.common.pages import (
    form_named,
    refusals_in,
    showing_outcome,
    shown_round,
    user_of,
    whole_number,
)
from assessment.gold.actions import load_gold
from assessment.gold.forms import GoldForm
from assessment.handouts import actions as handouts
from assessment.handouts.forms import HandoutForm
from assessment.models import Corpus, Gold, Round, Submission, Upload, User
from assessment.organising import actions, drafts
from assessment.organising.forms import CorpusForm, EquivalentsForm, SeedForm, ValidIdsForm
from assessment.organising.views import ranking_notices
from assessment.rounds import concept_lists
from assessment.rounds.corpora import load_corpus
from assessment.rounds.seed_runs import load_seed
from assessment.visibility.gold_in_use import current_gold, is_ranking
from assessment.visibility.withheld_handouts import BEING_CHECKED, Handouts


def _add_seed(round: Round, by: User, *, system: str, file: Any, format: str) -> None:
    load_seed(Submission(round=round, format=format), system, file, by=by)


def _add_gold(round: Round, by: User, *, file: Any, **details: Any) -> None:
    load_gold(Gold(round=round, **details), file, by=by)


def _replace_corpus(round: Round, by: User, *, file: Any, format: str) -> str | None:
    """Where that would cost builds, the file is read first, and the page then asks."""
    corpus = load_corpus(Corpus(format=format, language=round.language), file, by=by)
    if drafts.effects_of_change(round, ["corpus"]):
        return f"?corpus={corpus.pk}"
    actions.replace_corpus(round, corpus, by=by)
    return None


def _add_handout(round: Round, by: User, *, file: Any, name: str) -> None:
    handouts.hand_out_file(round, file, name, by=by)


def _set_valid_ids(round: Round, by: User, *, file: Any) -> None:
    concept_lists.set_valid_ids(round, receiving.keep(file).sha256, by=by)


def _set_equivalents(round: Round, by: User, *, file: Any) -> None:
    concept_lists.set_equivalents(round, receiving.keep(file).sha256, by=by)


_FORMS: dict[str, Any] = {
    "seed": (SeedForm, _add_seed),
    "gold": (GoldForm, _add_gold),
    "corpus": (CorpusForm, _replace_corpus),
    "handout": (HandoutForm, _add_handout),
    "ids": (ValidIdsForm, _set_valid_ids),
    "equivalents": (EquivalentsForm, _set_equivalents),
}
_LISTS = {"ids": concept_lists.set_valid_ids, "equivalents": concept_lists.set_equivalents}


def files_page(request: HttpRequest, slug: str) -> HttpResponse:
    round, forms = shown_round(request, slug), {}
    if remove := _LISTS.get(request.POST.get("remove_list", "")):
        remove(round, "", by=user_of(request))
        return redirect(request.path)
    for name, (kind, act) in _FORMS.items():
        form = forms[name] = form_named(request, kind, name)
        if form.is_valid():
            with refusals_in(form):
                query = act(shown_round(request, slug), user_of(request), **form.cleaned_data)
                return redirect(request.path + (query or ""))
    waiting = (
        Corpus.objects.filter(pk=whole_number(request.GET.get("corpus")) or 0)
        .exclude(pk=round.corpus_id)
        .first()
    )
    seeds = list(round.submissions.filter(team__is_seed=True).with_replacement().select_related("team"))
    gold = list(round.gold.all())
    # After the files, or the page could stop updating itself before it shows what their checks changed.
    round = shown_round(request, slug)
    files = [round.corpus, *seeds, *gold, *filter(None, [waiting])]
    is_training = round.jobs.of_kind("baseline").unfinished().exists()
    withheld = Handouts(round).withheld
    is_checking = BEING_CHECKED in withheld.values() or any(
        file.state == Upload.State.PENDING for file in files
    )
    context = {
        **ranking_notices(round),
        "round": round,
        "current": current_gold(round),
        "handouts": [(handout, withheld.get(handout)) for handout in round.handouts.all()],
        "forms": forms,
        "seeds": seeds,
        "gold": gold,
        "rejected": [file for file in files if file.state == Upload.State.REJECTED],
        "waiting": waiting,
        "ranking": [row for row in gold if is_ranking(round, row)],
        "handed_out": set(round.handouts.values_list("sha256", flat=True)),
        "may_train": any(row.role == Gold.Role.TRAIN and row.state == Gold.State.ACCEPTED for row in gold),
        "is_training": is_training,
        "is_live": is_training or is_checking,
    }
    return render(request, "organising/files.html", context)


@require_POST
def use_corpus(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    corpus = get_object_or_404(Corpus, pk=pk, state=Upload.State.ACCEPTED)
    with showing_outcome(request, "The corpus is replaced."):
        actions.replace_corpus(
            shown_round(request, slug), corpus, by=user_of(request), confirmed=confirmation(request)
        )
    return redirect("organise:files", slug)
