"""Deadlines as people write and read them. A stored deadline is the first instant that is too late."""

from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.core.exceptions import ValidationError
from django.utils.dateformat import format as formatted

ANYWHERE_ON_EARTH = "AoE"
_YEARS = range(2000, 3000)


@cache
def zone_names() -> list[str]:
    return [ANYWHERE_ON_EARTH, "UTC", *sorted(available_timezones() - {"UTC", "localtime", "Factory"})]


def check_zone(name: str) -> None:
    if name not in zone_names():
        raise ValidationError("Name a time zone such as Europe/Berlin, UTC, or AoE for anywhere on Earth.")


def zone(name: str) -> tzinfo:
    return timezone(timedelta(hours=-12), name) if name == ANYWHERE_ON_EARTH else ZoneInfo(name)


def start_of(day: date, where: tzinfo) -> datetime:
    return datetime.combine(day, time(), where).astimezone(UTC)


def parse(text: str, where: tzinfo) -> datetime:
    """A date alone means the end of that day. A time without an offset is local to `where`."""
    try:
        moment = datetime.fromisoformat(text := text.strip())
    except ValueError:
        moment = None
    if moment is None or moment.year not in _YEARS:
        raise ValidationError("Write a day as 2027-03-15, or a day and a time as 2027-03-15 17:00.")
    if len(text) <= len("2027-03-15"):
        return start_of(moment.date() + timedelta(days=1), where)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=where)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise ValidationError("The clocks change at that time. Add an offset, as in 02:30+01:00.")
    return moment.astimezone(UTC)


def written(deadline: datetime, where: tzinfo) -> str:
    """The shortest text that `parse` reads as this deadline."""
    local = deadline.astimezone(where)
    if local.time() == time():
        return str(local.date() - timedelta(days=1))
    if local.utcoffset() == local.replace(fold=1 - local.fold).utcoffset():
        local = local.replace(tzinfo=None)
    return local.isoformat(" ", "seconds" if local.second else "minutes")


def spoken(deadline: datetime, zone_name: str) -> str:
    local = deadline.astimezone(zone(zone_name))
    place = "anywhere on Earth" if zone_name == ANYWHERE_ON_EARTH else zone_name.replace("_", " ")
    if local.time() == time():
        return f"the end of {formatted(local.date() - timedelta(days=1), 'j F Y')}, {place}"
    return f"{formatted(local.date(), 'j F Y')} at {local:%H:%M}, {place}"
