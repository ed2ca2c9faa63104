from csp.decorators import csp_update
from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from assessment.api import (
    building,
    challenges,
    organising,
    plugins,
    releases,
    resumable,
    reviews,
    round_steps,
    rounds,
    submissions,
)

app_name = "api"

router = SimpleRouter()
router.register("rounds", rounds.Rounds, basename="round")
router.register("submissions", submissions.Submissions, basename="submission")
router.register("uploads", resumable.Uploads, basename="upload")
router.register("releases", releases.Releases, basename="release")
router.register("corpora", organising.Corpora, basename="corpus")
router.register("gold", organising.GoldCorpora, basename="gold")
router.register("builds", building.Builds, basename="build")
router.register("analyses", building.Analyses, basename="analysis")
router.register("challenges", challenges.Challenges, basename="challenge")
router.register("handouts", challenges.Handouts, basename="handout")
router.register("reviews", reviews.Reviews, basename="review")
router.register("answers", reviews.Answers, basename="answer")
router.register("audit-sentences", reviews.Sentences, basename="sentence")
router.register("reviewers", reviews.Reviewers, basename="reviewer")
router.register("organise/rounds", round_steps.OrganisedRounds, basename="organised")
router.register("organise/jobs", organising.FailedJobs, basename="job")

# Swagger UI sets styles inline. Its scripts are all files.
_docs = csp_update({"style-src": ["'unsafe-inline'"]})(
    # Its reply to OPTIONS would need a template, and has none.
    SpectacularSwaggerSplitView.as_view(url_name="api:schema", metadata_class=None)
)

urlpatterns = [
    *router.urls,
    path("rounds/<slug:slug>/submissions/", submissions.RoundSubmissions.as_view(), name="round-submissions"),
    path("plugins/", plugins.Plugins.as_view(), name="plugins"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", _docs, name="docs"),
]
