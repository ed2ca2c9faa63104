from assessment.common.api import routes
from assessment.common.steps import JOB
from assessment.common.steps.api import with_steps
from assessment.jobs import api

api_routes = routes("organise/jobs", with_steps(api.FailedJobs, JOB), "job")
