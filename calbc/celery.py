import os

from celery import Celery

from calbc.management import use_settings

use_settings()
# Django's checks load every view, which a worker has no use for.
os.environ.setdefault("CELERY_SKIP_CHECKS", "true")
app = Celery("calbc")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["assessment.jobs"])

# The embedded broker polls once a second, and has no option for it. With Redis, SQLAlchemy is not loaded.
if not os.environ.get("CELERY_BROKER_URL", "").startswith("redis"):
    from kombu.transport.sqlalchemy import Transport

    Transport.polling_interval = 0.2
