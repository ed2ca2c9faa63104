from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth import BACKEND_SESSION_KEY

from assessment.models import User

migration = import_module("assessment.migrations.0019_sessions_backend")


@pytest.mark.parametrize(
    "backend", ["allauth.account.auth_backends.AuthenticationBackend", "assessment.http.signing_in.Backend"]
)
def test_a_login_from_an_earlier_version_goes_on(db, client, backend):
    client.force_login(User.objects.create(username="ada"))
    session = client.session
    session[BACKEND_SESSION_KEY] = backend
    session.save()
    assert client.get("/accounts/").status_code == 302
    migration.rename_backend(apps, None)
    assert client.get("/accounts/").status_code == 200
