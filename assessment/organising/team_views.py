"""A round's teams, and one team's approval, deadline and members."""

from django.db.models import Exists, OuterRef
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from assessment.accounts import actions as accounts
from assessment.accounts import teams
from assessment.common.confirming import confirmation
from assessment.common.links import site_url
from assessment.common.pages import (
    asked_page,
    refusals_in,
    showing_outcome,
    shown_round,
    user_of,
    whole_number,
)
from assessment.common.resent_forms import is_repeat
from assessment.models import Entry, Team
from assessment.organising.forms import ExtensionForm
from assessment.submissions.admission import Admission
from assessment.visibility import access

_PER_PAGE = 50


def teams_page(request: HttpRequest, slug: str) -> HttpResponse:
    round = shown_round(request, slug)
    is_waiting = Exists(round.entries.filter(team=OuterRef("pk"), state=Entry.State.REQUESTED))
    listed = teams.with_entries(round).annotate(is_waiting=is_waiting).order_by("-is_waiting", "name")
    page = asked_page(request, listed, _PER_PAGE)
    rows = [(team, round.public_names(0, "", team)[0]) for team in page]
    context = {"round": round, "page": page, "rows": rows, "needs_approval": access.needs_approval(round)}
    return render(request, "organising/teams.html", context)


def team_page(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    round, team, by = shown_round(request, slug), get_object_or_404(Team, pk=pk), user_of(request)
    admission, asked, link = Admission(round, team), request.POST, None
    form = ExtensionForm(round, admission.entry.extension, asked if "until" in asked else None)
    if "approve" in asked:
        is_approved = asked["approve"] == "yes"
        with showing_outcome(request, f"{team} is {'approved' if is_approved else 'declined'}."):
            teams.decide(round, team, is_approved, by=by)
        return redirect("organise:teams", slug)
    if form.is_valid():
        with refusals_in(form):
            teams.extend(round, team, form.cleaned_data["until"], by=by, confirmed=confirmation(request))
            return redirect("organise:teams", slug)
    if "remove" in asked:
        member = get_object_or_404(team.members, pk=whole_number(asked["remove"]))
        teams.remove_member(member, by=by, confirmed=confirmation(request), round=round)
        return redirect(request.path)
    if "reset" in asked:
        member = get_object_or_404(team.members, pk=whole_number(asked["reset"]))
        if not access.may_reset_password(by, member):
            raise Http404
        if is_repeat(request, "That link was made already. If you lost it, make another."):
            return redirect(request.path)
        link = site_url(request) + accounts.password_reset_path(member, by=by)
    context = {"round": round, "team": team, "admission": admission, "form": form, "link": link}
    return render(request, "organising/team.html", context | {"needs_approval": access.needs_approval(round)})
