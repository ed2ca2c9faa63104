import secrets
from typing import NamedTuple

from assessment.models import Team, User


class Login(NamedTuple):
    role: str
    username: str
    password: str


def account_with_new_password(username: str, team: Team | None = None) -> tuple[User, Login]:
    """Without a team, the account is an organiser's."""
    password = secrets.token_hex(8)
    user = User.objects.filter(username=username).first() or User(username=username)
    user.team = team
    user.is_staff = user.is_superuser = team is None
    user.set_password(password)
    user.save()
    return user, Login(f"team {team}" if team else "organiser", username, password)


def first_organiser() -> list[Login]:
    """A new server needs someone who can enter the admin."""
    return [] if User.objects.exists() else [account_with_new_password("organiser")[1]]
