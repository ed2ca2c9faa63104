from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from assessment.api import views

app_name = "api"

router = SimpleRouter()
router.register("rounds", views.Rounds, basename="round")
router.register("submissions", views.Submissions, basename="submission")
router.register("releases", views.Releases, basename="release")

urlpatterns = [
    *router.urls,
    path("rounds/<slug:slug>/submissions/", views.RoundSubmissions.as_view(), name="round-submissions"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="api:schema"), name="docs"),
]
