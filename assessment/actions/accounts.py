import secrets
from typing import NamedTuple

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.urls import reverse

from assessment.actions import audit
from assessment.models import Team, User
from harmonizer.problems import quoted


class Login(NamedTuple):
    role: str
    username: str
    password: str


def account_with_new_password(username: str, team: Team | None = None) -> tuple[User, Login]:
    """Without a team, the account is an organiser's."""
    password = secrets.token_hex(8)
    user = User.objects.named(username).first() or User(username=username)
    user.team = team
    user.is_staff = user.is_superuser = team is None
    user.set_password(password)
    user.save()
    return user, Login(f"team {team}" if team else "organiser", username, password)


def first_organiser() -> list[Login]:
    """A new server needs someone who can enter the admin."""
    return [] if User.objects.exists() else [account_with_new_password("organiser")[1]]


def password_reset_path(account: User, *, by: User) -> str:
    """A link for an organiser to pass on when no mail can be sent. It works once, and expires."""
    audit.record(by, None, f"Made a password reset link for {quoted(account.username, 150)}.")
    key = {"uidb36": user_pk_to_url_str(account), "key": default_token_generator.make_token(account)}
    return reverse("account_reset_password_from_key", kwargs=key)
