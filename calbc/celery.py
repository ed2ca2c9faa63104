import os

from celery import Celery
from kombu.transport.sqlalchemy import Transport

from calbc.management import use_settings

use_settings()
# Django's checks load every view, which a worker has no use for.
os.environ.setdefault("CELERY_SKIP_CHECKS", "true")
app = Celery("calbc")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["assessment"])

# The embedded broker polls once a second, and has no option for it.
Transport.polling_interval = 0.2
