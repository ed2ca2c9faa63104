"""A session names the backend that opened it, and Django ends it if that one is no longer listed."""

from typing import Any

from django.contrib.auth import BACKEND_SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations

_BACKEND = "assessment.accounts.signing_in.Backend"


def rename_backend(apps: Any, schema_editor: Any) -> None:
    store = SessionStore()
    for session in apps.get_model("sessions", "Session").objects.iterator():
        if BACKEND_SESSION_KEY in (content := store.decode(session.session_data)):
            session.session_data = store.encode(content | {BACKEND_SESSION_KEY: _BACKEND})
            session.save()


class Migration(migrations.Migration):
    dependencies = [("assessment", "0018_upload_chunks"), ("sessions", "0001_initial")]

    operations = [migrations.RunPython(rename_backend, migrations.RunPython.noop)]
