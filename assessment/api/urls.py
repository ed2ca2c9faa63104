from csp.decorators import csp_update
from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from assessment.api import building, organising, plugins, releases, rounds, submissions

app_name = "api"

router = SimpleRouter()
router.register("rounds", rounds.Rounds, basename="round")
router.register("submissions", submissions.Submissions, basename="submission")
router.register("releases", releases.Releases, basename="release")
router.register("corpora", organising.Corpora, basename="corpus")
router.register("gold", organising.GoldCorpora, basename="gold")
router.register("builds", building.Builds, basename="build")
router.register("analyses", building.Analyses, basename="analysis")

# Swagger UI sets styles inline. Its scripts are all files.
_docs = csp_update({"style-src": ["'unsafe-inline'"]})(
    SpectacularSwaggerSplitView.as_view(url_name="api:schema")
)

urlpatterns = [
    *router.urls,
    path("rounds/<slug:slug>/submissions/", submissions.RoundSubmissions.as_view(), name="round-submissions"),
    path("plugins/", plugins.Plugins.as_view(), name="plugins"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", _docs, name="docs"),
]
