from celery import Celery
from kombu.transport.sqlalchemy import Transport

from calbc.management import use_settings

use_settings()
app = Celery("calbc")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["assessment"])

# The embedded broker polls once a second, and has no option for it.
Transport.polling_interval = 0.2
