from django.urls import include, path

from assessment.web import (
    accounts,
    challenges,
    documents,
    health,
    leaderboards,
    releases,
    reports,
    reviewing,
    rounds,
    runs,
    teams,
    unfinished,
)
from assessment.web.mapping import map_run

urlpatterns = [
    path("", rounds.home, name="home"),
    path("rounds/<slug:slug>/", rounds.round_page, name="round"),
    path("challenges/<slug:slug>/", challenges.challenge_page, name="challenge"),
    path("rounds/<slug:slug>/corpus/", rounds.corpus_page, name="round-corpus"),
    path("rounds/<slug:slug>/enter/", rounds.ask_to_enter, name="round-enter"),
    path("rounds/<slug:slug>/uploads/<uuid:pk>/cancel/", unfinished.cancel, name="upload-cancel"),
    path("rounds/<slug:slug>/leaderboard/", leaderboards.leaderboard_page, name="leaderboard"),
    path(
        "rounds/<slug:slug>/leaderboard/chart.svg", leaderboards.leaderboard_chart, name="leaderboard-chart"
    ),
    path("submissions/<int:pk>/", runs.submission_page, name="submission"),
    path("submissions/<int:pk>/file/", runs.submission_file, name="submission-file"),
    path("submissions/<int:pk>/withdraw/", runs.withdraw, name="submission-withdraw"),
    path("submissions/<int:pk>/choose/", runs.choose, name="submission-choose"),
    path("submissions/<int:pk>/map/", map_run, name="submission-map"),
    path("reports/<int:pk>/", reports.report_page, name="report"),
    path("reports/<int:pk>/<slug:name>.svg", reports.report_chart, name="report-chart"),
    path("reports/<int:pk>/documents/", documents.report_documents, name="report-documents"),
    path("releases/", releases.releases_page, name="releases"),
    path("releases/<int:pk>/", releases.release_page, name="release"),
    path("releases/<int:pk>/documents/", documents.release_documents, name="release-documents"),
    path("review/", reviewing.overview, name="reviews"),
    path("rounds/<slug:slug>/review/", reviewing.work_page, {"template": "review/queue.html"}, name="review"),
    path("rounds/<slug:slug>/audit/", reviewing.work_page, {"template": "review/audit.html"}, name="audit"),
    path("reviewers/<slug:secret>/", reviewing.invitation_page, name="reviewer-invitation"),
    path("accounts/", accounts.account_page, name="account"),
    path("team/", teams.team_page, name="team"),
    path("invitations/<slug:secret>/", teams.invitation_page, name="invitation"),
    path("organise/", include("assessment.web.organising.urls")),
    path("healthz", health.healthz, name="healthz"),
]
