from django.urls import include, path

from assessment.accounts import team_views
from assessment.accounts import views as accounts
from assessment.releases import document_views
from assessment.releases import views as releases
from assessment.results import leaderboard_views, report_views
from assessment.review import views as reviewing
from assessment.site import challenge_views, health, round_views
from assessment.submissions import views as runs
from assessment.submissions.mapping_views import map_run
from assessment.submissions.views import cancel

urlpatterns = [
    path("", round_views.home, name="home"),
    path("rounds/<slug:slug>/", round_views.round_page, name="round"),
    path("challenges/<slug:slug>/", challenge_views.challenge_page, name="challenge"),
    path("rounds/<slug:slug>/corpus/", round_views.corpus_page, name="round-corpus"),
    path("rounds/<slug:slug>/enter/", round_views.ask_to_enter, name="round-enter"),
    path("rounds/<slug:slug>/uploads/<uuid:pk>/cancel/", cancel, name="upload-cancel"),
    path("rounds/<slug:slug>/leaderboard/", leaderboard_views.leaderboard_page, name="leaderboard"),
    path(
        "rounds/<slug:slug>/leaderboard/chart.svg",
        leaderboard_views.leaderboard_chart,
        name="leaderboard-chart",
    ),
    path("submissions/<int:pk>/", runs.submission_page, name="submission"),
    path("submissions/<int:pk>/file/", runs.submission_file, name="submission-file"),
    path("submissions/<int:pk>/withdraw/", runs.withdraw, name="submission-withdraw"),
    path("submissions/<int:pk>/choose/", runs.choose, name="submission-choose"),
    path("submissions/<int:pk>/map/", map_run, name="submission-map"),
    path("reports/<int:pk>/", report_views.report_page, name="report"),
    path("reports/<int:pk>/<slug:name>.svg", report_views.report_chart, name="report-chart"),
    path("reports/<int:pk>/documents/", document_views.report_documents, name="report-documents"),
    path("releases/", releases.releases_page, name="releases"),
    path("releases/<int:pk>/", releases.release_page, name="release"),
    path("releases/<int:pk>/documents/", document_views.release_documents, name="release-documents"),
    path("review/", reviewing.overview, name="reviews"),
    path("rounds/<slug:slug>/review/", reviewing.work_page, {"template": "review/queue.html"}, name="review"),
    path("rounds/<slug:slug>/audit/", reviewing.work_page, {"template": "review/audit.html"}, name="audit"),
    path("reviewers/<slug:secret>/", reviewing.invitation_page, name="reviewer-invitation"),
    path("accounts/", accounts.account_page, name="account"),
    path("team/", team_views.team_page, name="team"),
    path("invitations/<slug:secret>/", team_views.invitation_page, name="invitation"),
    path("organise/", include("assessment.site.organiser_urls")),
    path("healthz", health.healthz, name="healthz"),
]
