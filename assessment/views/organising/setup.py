"""Making a round ready: creating it, its settings, and its seed runs and gold."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import PureWindowsPath
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify

from assessment.actions import Refused, round_file, rounds, uploads
from assessment.models import Corpus, Gold, Round, Submission, Upload
from assessment.round_settings import RoundSettings
from assessment.views.organising.forms import CorpusForm, GoldForm, NewRoundForm, RoundFileForm, SeedForm
from assessment.views.shortcuts import shown_round, user_of


@contextmanager
def refusals_in(form: forms.BaseForm) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        form.add_error(None, str(refusal))


def _form(request: HttpRequest, kind: type[forms.Form], name: str) -> forms.Form:
    """Several forms share a page, and only the one that was sent is bound."""
    is_sent = request.POST.get("form") == name
    return kind(request.POST, request.FILES, prefix=name) if is_sent else kind(prefix=name)


def new_round(request: HttpRequest) -> HttpResponse:
    plain, described, by = (
        _form(request, NewRoundForm, "round"),
        _form(request, RoundFileForm, "toml"),
        user_of(request),
    )
    if plain.is_valid():
        title, file, corpus = (plain.cleaned_data[name] for name in ("title", "file", "corpus"))
        stem = slugify(title)[:70] or "round"
        slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        slug = next(slug for slug in slugs if not Round.objects.filter(slug=slug).exists())
        corpus = corpus or uploads.load_corpus(Corpus(format=plain.cleaned_data["format"]), file, by=by)
        rounds.create_round(Round(title=title, slug=slug, corpus=corpus), by=by)
        messages.success(request, "The round is created as a draft. Now set its rules.")
        return redirect("organise:settings", slug)
    if described.is_valid():
        files: dict[str, Any] = {file.name: file for file in described.cleaned_data["named"] or ()}
        with refusals_in(described):
            if len(files) < len(described.cleaned_data["named"] or ()):
                raise Refused("Two of the files have the same name. Rename one, here and in the TOML file.")
            content = described.cleaned_data["toml"].read(round_file.MAX_BYTES + 1)
            # Each file is taken once, and a Windows path knows both kinds of slash.
            round = round_file.create_from_toml(
                content, lambda name: files.pop(PureWindowsPath(name).name, None), by=by
            )
            return redirect("organise:round", round.slug)
    return render(request, "organise/new.html", {"plain": plain, "described": described})


def settings_page(request: HttpRequest, slug: str) -> HttpResponse:
    # Two copies, since a form writes even what it refuses into its instance.
    round, form = (
        shown_round(request, slug),
        RoundSettings(request.POST or None, instance=shown_round(request, slug)),
    )
    if form.is_valid():
        with refusals_in(form):
            round = rounds.change_settings(form.instance, form.edited, by=user_of(request))
            messages.success(request, "The settings are saved.")
            return redirect("organise:round", round.slug)
    return render(request, "organise/settings.html", {"round": round, "form": form})


def files_page(request: HttpRequest, slug: str) -> HttpResponse:
    round, by = shown_round(request, slug), user_of(request)
    kinds = {"seed": SeedForm, "gold": GoldForm, "corpus": CorpusForm}
    offered = {name: _form(request, kind, name) for name, kind in kinds.items()}
    for name, form in offered.items():
        if form.is_valid():
            given, format = form.cleaned_data, form.cleaned_data["format"]
            with refusals_in(form):
                if name == "seed":
                    uploads.load_seed(
                        Submission(round=round, format=format), given["system"], given["file"], by=by
                    )
                elif name == "gold":
                    uploads.load_gold(
                        Gold(round=round, role=given["role"], format=format), given["file"], by=by
                    )
                else:
                    round.corpus = uploads.load_corpus(Corpus(format=format), given["file"], by=by)
                    rounds.change_settings(round, ["corpus"], by=by)
                return redirect("organise:files", slug)
    seeds, gold = (
        list(round.submissions.filter(team__is_seed=True).select_related("team")),
        list(round.gold.all()),
    )
    is_live = any(upload.state == Upload.State.PENDING for upload in (round.corpus, *seeds, *gold))
    context = {"round": round, "forms": offered, "seeds": seeds, "gold": gold, "is_live": is_live}
    return render(request, "organise/files.html", context)
