from django.urls import path

from assessment.common.api import routes
from assessment.results import api, leaderboard_views, report_views

pages = [
    path("rounds/<slug:slug>/leaderboard/", leaderboard_views.leaderboard_page, name="leaderboard"),
    path("rounds/<slug:slug>/leaderboard/chart.svg", leaderboard_views.chart, name="leaderboard-chart"),
    path("reports/<int:pk>/", report_views.report_page, name="report"),
    path("reports/<int:pk>/<slug:name>.svg", report_views.report_chart, name="report-chart"),
    path("reports/<int:pk>/documents/", report_views.report_documents, name="report-documents"),
]
api_routes = [*routes("submissions", api.Reports, "submission"), *routes("rounds", api.Results, "round")]
