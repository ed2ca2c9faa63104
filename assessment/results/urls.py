from django.urls import path

from assessment.common.api import routes
from assessment.results import api, views

pages = [
    path("rounds/<slug:slug>/leaderboard/", views.leaderboard_page, name="leaderboard"),
    path("rounds/<slug:slug>/leaderboard/chart.svg", views.leaderboard_chart, name="leaderboard-chart"),
    path("reports/<int:pk>/", views.report_page, name="report"),
    path("reports/<int:pk>/<slug:name>.svg", views.report_chart, name="report-chart"),
    path("reports/<int:pk>/documents/", views.report_documents, name="report-documents"),
]
api_routes = [*routes("submissions", api.Reports, "submission"), *routes("rounds", api.Results, "round")]
