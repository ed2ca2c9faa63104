import pytest
from knox.models import AuthToken

from assessment.models import Invitation, Reviewer


@pytest.mark.parametrize(
    ("who", "url", "form", "model"),
    [
        ("alpha", "/accounts/", {}, AuthToken),
        ("alpha", "/team/", {"invite": ""}, Invitation),
        ("organiser", "/organise/rounds/r-1/review/", {"form": "invite"}, Reviewer),
    ],
)
def test_reloading_a_page_that_showed_a_secret_makes_no_second(challenge, who, url, form, model):
    client, form = challenge.client(who), form | {"form_id": "one copy"}
    assert client.post(url, form).status_code == 200
    assert "already. If you lost it" in client.post(url, form, follow=True).text
    assert model.objects.count() == 1
