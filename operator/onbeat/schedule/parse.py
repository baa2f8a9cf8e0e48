"""From the text of a schedule to something that names slots."""

import re
from functools import lru_cache
from zoneinfo import ZoneInfo

from onbeat.schedule import fields
from onbeat.schedule.cron import Cron
from onbeat.schedule.days import parse_days
from onbeat.schedule.duration import parse_duration
from onbeat.schedule.errors import ScheduleError, quote
from onbeat.schedule.instants import ceil, parse_time
from onbeat.schedule.simple import At, Every, Manual
from onbeat.schedule.zones import load_zone

Schedule = Cron | Every | At | Manual

MAX_LENGTH = 1024
MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}


@lru_cache(maxsize=32768)
def parse_schedule(text: str, time_zone: str) -> Schedule:
    """Read a schedule. A `TZ=` prefix decides the zone when `time_zone` is UTC, which is its default."""
    if len(text) > MAX_LENGTH:
        raise ScheduleError(f"the schedule has {len(text)} characters; the most is {MAX_LENGTH}")
    named, plain = split_zone(text)
    zone, words = load_zone(time_zone if named is None else named), plain.split()
    if time_zone not in ("UTC", zone.key):
        raise ScheduleError(f"the prefix {text.split()[0]} contradicts the time zone {time_zone}: remove one of them")
    if words and words[0].startswith("@"):
        return _macro(words[0].lower(), " ".join(words[1:]), zone)
    _refuse_slips(words)
    words = [word.upper() for word in words]
    if len(words) == 5:
        return _unix(words, zone)
    if len(words) in (6, 7):
        return _quartz(words, zone)
    raise ScheduleError(
        f"the schedule {quote(text)} has {len(words)} field{'s' * (len(words) != 1)}: write 5 (minute, hour, day of "
        "month, month, day of week), 6 or 7 (seconds first, year last), or a form such as @daily or @every 90s"
    )


def split_zone(schedule: str) -> tuple[str | None, str]:
    """The zone that a `TZ=` prefix names, and the schedule without it."""
    words = schedule.split()
    if words and (prefix := re.fullmatch(r"(?:CRON_)?TZ=(.*)", words[0], re.IGNORECASE)):
        return prefix[1].strip("\"'"), " ".join(words[1:])
    return None, " ".join(words)


def _refuse_slips(words: list[str]) -> None:
    """Each adds a field, so the expression would be read as Quartz's and the wrong field blamed."""
    for index, word in enumerate(words):
        if len(words) > 5 and (word.startswith(",") or word.endswith(",")):
            raise ScheduleError(f"a blank splits the list at {quote(word)} into two fields: write it like 1,3")
        if index >= 5 and re.match(r"[.~]?/[A-Za-z]", word):
            raise ScheduleError(
                f"{quote(word)} is a command: remove it from the schedule, or convert the crontab with onbeat import"
            )


def _macro(name: str, argument: str, zone: ZoneInfo) -> Schedule:
    if name == "@every":
        interval = parse_duration(argument)
        if interval.microseconds or not interval:
            raise ScheduleError(f"@every {argument}: the interval must be whole seconds, at least 1s")
        return Every(int(interval.total_seconds()))
    if name == "@at":
        return At(ceil(parse_time(argument)))
    if name != "@manual" and name not in MACROS:
        raise ScheduleError(
            f"unknown schedule {quote(name)}: allowed are {', '.join(MACROS)}, @every DURATION, @at TIME and @manual"
        )
    if argument:
        raise ScheduleError(f"{name} takes nothing after it: remove {quote(argument)}")
    return Manual() if name == "@manual" else _unix(MACROS[name].split(), zone)


def _unix(words: list[str], zone: ZoneInfo) -> Cron:
    # Kubernetes reads ? as * in every field.
    return _cron(["0", *(word.replace("?", "*") for word in words), "*"], fields.UNIX_WEEKDAY, zone)


def _quartz(words: list[str], zone: ZoneInfo) -> Cron:
    words = [*words, "*"][:7]
    order = (fields.SECOND, fields.MINUTE, fields.HOUR, fields.DAY_OF_MONTH, fields.MONTH, fields.QUARTZ_WEEKDAY)
    for field, word in zip((*order, fields.YEAR), words, strict=True):
        if "?" in word and (word != "?" or field not in (fields.DAY_OF_MONTH, fields.QUARTZ_WEEKDAY)):
            raise field.error(word, "with 6 or 7 fields seconds come first, and ? stands alone in a day field; use *")
    if words[3] == words[5] == "?":
        raise fields.QUARTZ_WEEKDAY.error("?", "only one day field can be ?; write * in the other")
    plain = [re.sub(r"(^|,)/", r"\1*/", word).replace("?", "*") for word in words]
    cron = _cron(plain, fields.QUARTZ_WEEKDAY, zone, starred=words[1].startswith("*") or words[2].startswith("*"))
    if cron.days.either:
        raise ScheduleError(
            f"day-of-month field {quote(words[3])} and day-of-week field {quote(words[5])} are both restricted, which "
            'is "and" to Spring and an error to Quartz: put ? in one. For "or", list two schedules; for a weekday in '
            "one week of the month, write the like of MON#1"
        )
    if words[3] != "?" and cron.days.weekdays and re.search(r"(^|[,-])[0-9]|(^|,)\*?/", words[5]):
        to_quartz = ",".join(fields.WEEKDAY_NAMES[day][:3].upper() for day in cron.days.weekdays)
        to_spring = ",".join(fields.WEEKDAY_NAMES[(day + 1) % 7][:3].upper() for day in cron.days.weekdays)
        raise fields.QUARTZ_WEEKDAY.error(
            words[5],
            f"this is {to_quartz} to Quartz but {to_spring} to Spring; write weekdays by name, "
            "or put ? in the day-of-month field for Quartz's numbers",
        )
    return cron


def _cron(words: list[str], weekday_field: fields.Field, zone: ZoneInfo, starred: bool | None = None) -> Cron:
    second, minute, hour, month_day, month, weekday, year = words
    seconds, minutes = fields.expand(fields.SECOND, second), fields.expand(fields.MINUTE, minute)
    hours = fields.expand(fields.HOUR, hour)
    if starred is None:
        starred = minute.startswith("*") or hour.startswith("*")
    days = parse_days(month_day, month, weekday, year, weekday_field)
    return Cron(seconds, minutes, hours, days, zone, elapsed=starred or len(hours) == 24)
