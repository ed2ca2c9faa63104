"""Settings are taken from the environment as they are written."""

import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured


@pytest.fixture
def load(monkeypatch):
    def with_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return runpy.run_module("calbc.settings", run_name="settings")

    return with_variables


pytestmark = pytest.mark.filterwarnings("ignore:'calbc.settings' found in sys.modules")


@pytest.mark.parametrize("secret", ["$ecret", "$HOME", "$$", r"\$x"])
def test_a_dollar_sign_is_no_reference_to_another_variable(load, secret):
    found = load(
        CALBC_SECRET_KEY=secret,
        CALBC_EMAIL_FROM=secret,
        CALBC_SITE_URL="https://example.org",
        CALBC_EMAIL_URL="smtp://user:$ecret@mail.invalid:25",
        DATABASE_URL="postgres://user:$ecret@db.invalid/calbc",
    )
    assert found["SECRET_KEY"] == secret
    assert found["DEFAULT_FROM_EMAIL"] == secret
    assert found["EMAIL_HOST_PASSWORD"] == "$ecret"
    assert found["DATABASES"]["default"]["PASSWORD"] == "$ecret"


@pytest.mark.parametrize("name", ["CALBC_UPLOAD_GRACE", "CALBC_MAX_UPLOAD_MB", "CALBC_BEHIND_TLS_PROXY"])
@pytest.mark.parametrize("value", ["$OTHER", "ture"])
def test_a_value_that_cannot_be_read_is_named_and_not_replaced_by_the_default(load, name, value):
    with pytest.raises(ImproperlyConfigured, match=name):
        load(**{name: value})
