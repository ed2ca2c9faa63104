from django.urls import path

from assessment.views import health, pages, tokens

urlpatterns = [
    path("", pages.home, name="home"),
    path("rounds/<slug:slug>/", pages.round_page, name="round"),
    path("submissions/<int:pk>/", pages.submission_page, name="submission"),
    path("reports/<int:pk>/", pages.report_page, name="report"),
    path("releases/", pages.releases_page, name="releases"),
    path("releases/<int:pk>/", pages.release_page, name="release"),
    path("accounts/", tokens.account_page, name="account"),
    path("healthz", health.healthz, name="healthz"),
]
