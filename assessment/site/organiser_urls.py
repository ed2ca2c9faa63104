from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.urls import path
from django.views.decorators.cache import never_cache

from assessment.analyses import views as analyses
from assessment.common.confirming import asks_first
from assessment.common.pages import View
from assessment.gold import views as gold
from assessment.handouts.views import announcements_page, remove_announcement
from assessment.models import Round
from assessment.organising import files_views, setup_views, team_views
from assessment.organising import views as dashboard
from assessment.releases import edit_views, organiser_views
from assessment.results.leaderboard_views import rank_run
from assessment.review import organiser_views as reviews
from assessment.rounds import organiser_views as challenge_views
from assessment.submissions.mapping_views import map_gold
from assessment.visibility import access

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
    ("new/", setup_views.new_round, "new"),
    ("log/", dashboard.log_page, "log"),
    ("rounds/<slug:slug>/", dashboard.round_dashboard, "round"),
    ("rounds/<slug:slug>/steps/<slug:step>/", dashboard.take_step, "step"),
    ("rounds/<slug:slug>/settings/", setup_views.settings_page, "settings"),
    ("rounds/<slug:slug>/files/", files_views.files_page, "files"),
    ("seeds/<int:pk>/remove/", files_views.remove_seed, "remove-seed"),
    ("gold/<int:pk>/map/", map_gold, "map-gold"),
    ("gold/<int:pk>/", gold.gold_page, "gold"),
    ("gold/<int:pk>/remove/", gold.remove, "remove-gold"),
    ("runs/<int:pk>/rank/", rank_run, "rank"),
    ("gold/<int:pk>/hand-out/", files_views.hand_out_gold, "hand-out-gold"),
    ("seeds/<int:pk>/hand-out/", files_views.hand_out_seed, "hand-out-seed"),
    ("handouts/<int:pk>/remove/", files_views.remove_handout, "remove-handout"),
    ("rounds/<slug:slug>/baseline/", files_views.add_baseline, "baseline"),
    ("rounds/<slug:slug>/corpus/<int:pk>/", files_views.use_corpus, "use-corpus"),
    ("rounds/<slug:slug>/announcements/", announcements_page, "announcements"),
    ("announcements/<int:pk>/remove/", remove_announcement, "remove-announcement"),
    ("challenges/", challenge_views.challenge_page, "new-challenge"),
    ("challenges/<slug:slug>/", challenge_views.challenge_page, "challenge"),
    ("rounds/<slug:slug>/delete/", setup_views.delete_draft, "delete"),
    ("rounds/<slug:slug>/teams/", team_views.teams_page, "teams"),
    ("rounds/<slug:slug>/teams/<int:pk>/", team_views.team_page, "team"),
    ("rounds/<slug:slug>/runs/", team_views.runs_page, "runs"),
    ("rounds/<slug:slug>/build/", organiser_views.build_page, "build"),
    ("rounds/<slug:slug>/log/", dashboard.log_page, "round-log"),
    ("releases/<int:pk>/", organiser_views.review_page, "release"),
    ("releases/<int:pk>/publish/", organiser_views.publish, "publish"),
    ("releases/<int:pk>/discard/", organiser_views.discard, "discard"),
    ("releases/<int:pk>/correct/", organiser_views.correct_page, "correct"),
    ("releases/<int:pk>/archive/", organiser_views.archive, "archive"),
    ("releases/<int:pk>/edit/", edit_views.edit, "edit"),
    ("releases/<int:pk>/amend/", edit_views.amend, "amend"),
    ("answers/<int:pk>/undo/", edit_views.undo, "undo"),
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
