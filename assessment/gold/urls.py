from django.urls import path

from assessment.common.api import routes
from assessment.common.steps import GOLD
from assessment.common.steps.api import with_steps
from assessment.gold import api, views

organiser_pages = [path("gold/<int:pk>/", views.gold_page, name="gold")]
api_routes = routes("gold", with_steps(api.GoldCorpora, GOLD), "gold")
