from csp.decorators import csp_update
from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from assessment.analyses.api import Analyses
from assessment.common import plugin_api
from assessment.gold import api as gold
from assessment.handouts.api import Handouts
from assessment.jobs.api import FailedJobs
from assessment.organising import api as round_steps
from assessment.releases import api as releases
from assessment.releases import build_api
from assessment.results import api as run_api
from assessment.review import api as reviews
from assessment.rounds.corpus_api import Corpora
from assessment.site import challenge_api, round_api
from assessment.submissions import resumable_api
from assessment.submissions.api import RoundSubmissions

app_name = "api"

router = SimpleRouter()
router.register("rounds", round_api.Rounds, basename="round")
router.register("submissions", run_api.Submissions, basename="submission")
router.register("uploads", resumable_api.Uploads, basename="upload")
router.register("releases", releases.Releases, basename="release")
router.register("corpora", Corpora, basename="corpus")
router.register("gold", gold.GoldCorpora, basename="gold")
router.register("builds", build_api.Builds, basename="build")
router.register("analyses", Analyses, basename="analysis")
router.register("challenges", challenge_api.Challenges, basename="challenge")
router.register("handouts", Handouts, basename="handout")
router.register("reviews", reviews.Reviews, basename="review")
router.register("answers", reviews.Answers, basename="answer")
router.register("audit-sentences", reviews.Sentences, basename="sentence")
router.register("reviewers", reviews.Reviewers, basename="reviewer")
router.register("organise/rounds", round_steps.OrganisedRounds, basename="organised")
router.register("organise/jobs", FailedJobs, basename="job")

# Swagger UI sets styles inline. Its scripts are all files.
_docs = csp_update({"style-src": ["'unsafe-inline'"]})(
    # Its reply to OPTIONS would need a template, and has none.
    SpectacularSwaggerSplitView.as_view(url_name="api:schema", metadata_class=None)
)

urlpatterns = [
    *router.urls,
    path("rounds/<slug:slug>/submissions/", RoundSubmissions.as_view(), name="round-submissions"),
    path("plugins/", plugin_api.Plugins.as_view(), name="plugins"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", _docs, name="docs"),
]
