from django.urls import path

from assessment.analyses import api, screening_views, views
from assessment.common.api import routes

organiser_pages = [
    path("rounds/<slug:slug>/analyses/", views.analyses_page, name="analyses"),
    path("rounds/<slug:slug>/analyses/<slug:kind>/", views.start_page, name="analyse"),
    path("analyses/<int:pk>/", views.analysis_page, name="analysis"),
    path("analyses/<int:pk>/<int:number>.svg", views.analysis_chart, name="analysis-chart"),
    path("analyses/<int:pk>/file/", views.analysis_file, name="analysis-file"),
    path("runs/<int:pk>/exclude/", screening_views.exclude, name="exclude"),
    path("runs/<int:pk>/admit/", screening_views.admit, name="admit"),
]
api_routes = routes("analyses", api.Analyses, "analysis")
