from django.urls import path

from assessment.common.api import routes
from assessment.common.steps import ROUND
from assessment.common.steps.api import with_steps
from assessment.organising import api, files_views, team_views, views
from assessment.organising.settings import views as settings_views

organiser_pages = [
    path("", views.overview, name="home"),
    path("new/", settings_views.new_round, name="new"),
    path("log/", views.log_page, name="log"),
    path("rounds/<slug:slug>/", views.round_dashboard, name="round"),
    path("rounds/<slug:slug>/settings/", settings_views.settings_page, name="settings"),
    path("rounds/<slug:slug>/files/", files_views.files_page, name="files"),
    path("rounds/<slug:slug>/corpus/<int:pk>/", files_views.use_corpus, name="use-corpus"),
    path("rounds/<slug:slug>/teams/", team_views.teams_page, name="teams"),
    path("rounds/<slug:slug>/teams/<int:pk>/", team_views.team_page, name="team"),
    path("rounds/<slug:slug>/runs/", views.runs_page, name="runs"),
    path("rounds/<slug:slug>/log/", views.log_page, name="round-log"),
]
api_routes = [
    *routes("organise/rounds", with_steps(api.OrganisedRounds, ROUND), "organised"),
    *routes("organise/rounds", api.RoundTeams, "organised"),
]
