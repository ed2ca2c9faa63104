from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.urls import path
from django.views.decorators.cache import never_cache

from assessment.models import Round
from assessment.policy import access
from assessment.web.confirming import asks_first
from assessment.web.mapping import map_gold
from assessment.web.organising import (
    analyses,
    challenges,
    dashboard,
    edits,
    files,
    gold,
    people,
    releases,
    reviews,
    setup,
)
from assessment.web.shortcuts import View

app_name = "organise"


def _for_organisers(view: View) -> View:
    @never_cache
    @login_required
    @wraps(view)
    def guarded(request: HttpRequest, **keys: Any) -> HttpResponseBase:
        if not access.is_organiser(request.user):
            raise Http404
        try:
            return view(request, **keys)
        except Round.DoesNotExist:
            # Someone deleted the draft while this request waited for its lock.
            raise Http404 from None

    return guarded


_ROUTES: list[tuple[str, View, str]] = [
    ("", dashboard.overview, "home"),
    ("new/", setup.new_round, "new"),
    ("log/", dashboard.log_page, "log"),
    ("rounds/<slug:slug>/", dashboard.round_dashboard, "round"),
    ("rounds/<slug:slug>/steps/<slug:step>/", dashboard.take_step, "step"),
    ("rounds/<slug:slug>/settings/", setup.settings_page, "settings"),
    ("rounds/<slug:slug>/files/", files.files_page, "files"),
    ("seeds/<int:pk>/remove/", files.remove_seed, "remove-seed"),
    ("gold/<int:pk>/map/", map_gold, "map-gold"),
    ("gold/<int:pk>/", gold.gold_page, "gold"),
    ("gold/<int:pk>/remove/", gold.remove, "remove-gold"),
    ("runs/<int:pk>/rank/", gold.rank_run, "rank"),
    ("gold/<int:pk>/hand-out/", files.hand_out_gold, "hand-out-gold"),
    ("seeds/<int:pk>/hand-out/", files.hand_out_seed, "hand-out-seed"),
    ("handouts/<int:pk>/remove/", files.remove_handout, "remove-handout"),
    ("rounds/<slug:slug>/baseline/", files.add_baseline, "baseline"),
    ("rounds/<slug:slug>/corpus/<int:pk>/", files.use_corpus, "use-corpus"),
    ("rounds/<slug:slug>/announcements/", challenges.announcements_page, "announcements"),
    ("announcements/<int:pk>/remove/", challenges.remove_announcement, "remove-announcement"),
    ("challenges/", challenges.challenge_page, "new-challenge"),
    ("challenges/<slug:slug>/", challenges.challenge_page, "challenge"),
    ("rounds/<slug:slug>/delete/", setup.delete_draft, "delete"),
    ("rounds/<slug:slug>/teams/", people.teams_page, "teams"),
    ("rounds/<slug:slug>/teams/<int:pk>/", people.team_page, "team"),
    ("rounds/<slug:slug>/runs/", people.runs_page, "runs"),
    ("rounds/<slug:slug>/build/", releases.build_page, "build"),
    ("rounds/<slug:slug>/log/", dashboard.log_page, "round-log"),
    ("releases/<int:pk>/", releases.review_page, "release"),
    ("releases/<int:pk>/publish/", releases.publish, "publish"),
    ("releases/<int:pk>/discard/", releases.discard, "discard"),
    ("releases/<int:pk>/correct/", releases.correct_page, "correct"),
    ("releases/<int:pk>/archive/", releases.archive, "archive"),
    ("releases/<int:pk>/edit/", edits.edit, "edit"),
    ("releases/<int:pk>/amend/", edits.amend, "amend"),
    ("answers/<int:pk>/undo/", edits.undo, "undo"),
    ("rounds/<slug:slug>/review/", reviews.review_page, "review"),
    ("rounds/<slug:slug>/review/chart.svg", reviews.review_chart, "review-chart"),
    ("rounds/<slug:slug>/review/answers/", reviews.answers_page, "answers"),
    ("rounds/<slug:slug>/review/answers.tsv", reviews.answers_file, "answers-file"),
    ("rounds/<slug:slug>/review/sentences/", reviews.sentences_page, "sentences"),
    ("reviewers/<int:pk>/remove/", reviews.remove_reviewer, "remove-reviewer"),
    ("rounds/<slug:slug>/analyses/", analyses.analyses_page, "analyses"),
    ("rounds/<slug:slug>/analyses/<slug:kind>/", analyses.start_page, "analyse"),
    ("analyses/<int:pk>/", analyses.analysis_page, "analysis"),
    ("analyses/<int:pk>/<int:number>.svg", analyses.analysis_chart, "analysis-chart"),
    ("analyses/<int:pk>/file/", analyses.analysis_file, "analysis-file"),
    ("runs/<int:pk>/exclude/", analyses.exclude, "exclude"),
    ("runs/<int:pk>/admit/", analyses.admit, "admit"),
    ("jobs/<int:pk>/retry/", dashboard.retry, "retry"),
]
urlpatterns = [path(route, _for_organisers(asks_first(view)), name=name) for route, view, name in _ROUTES]
