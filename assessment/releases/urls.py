from django.urls import path

from assessment.common.api import routes
from assessment.common.steps import BUILD
from assessment.common.steps.api import with_steps
from assessment.releases import api, build_api, document_views, organiser_views, views

pages = [
    path("releases/", views.releases_page, name="releases"),
    path("releases/<int:pk>/", views.release_page, name="release"),
    path("releases/<int:pk>/documents/", document_views.release_documents, name="release-documents"),
]
organiser_pages = [
    path("rounds/<slug:slug>/build/", organiser_views.build_page, name="build"),
    path("releases/<int:pk>/", organiser_views.release_page, name="release"),
    path("releases/<int:pk>/correct/", organiser_views.correct_page, name="correct"),
    path("releases/<int:pk>/archive/", organiser_views.archive, name="archive"),
    path("releases/<int:pk>/edit/", document_views.edit, name="edit"),
    path("releases/<int:pk>/amend/", document_views.amend, name="amend"),
    path("answers/<int:pk>/undo/", document_views.undo, name="undo"),
]
api_routes = [
    *routes("releases", api.Releases, "release"),
    *routes("builds", with_steps(build_api.Builds, BUILD), "build"),
    *routes("organise/rounds", build_api.RoundArchives, "organised"),
]
