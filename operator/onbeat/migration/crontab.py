"""Reads a crontab the way Debian's cron and cronie do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from onbeat.migration.outcome import Unconvertible
from onbeat.schedule.fields import is_star
from onbeat.schedule.parse import MACROS

# Real ones hold a handful. Each job gets a copy of them all, so without a bound the output grows as a square.
MAX_VARIABLES = 256

_SETTING = re.compile(r"""(["']?)([^\s="'*@#]+)\1\s*=\s*(.*)""")
# A line or a setting that was commented out, or the columns' heading, says nothing about the line below it.
_NO_DESCRIPTION = re.compile(r"@\w+\s|([\d*][\d*,/-]*\s+){2}|\w+\s*=|m\s+h\s+dom\s")
_USER = re.compile(r"[A-Za-z_][\w.-]*\$?(:[\w.-]+)?")


@dataclass(frozen=True)
class Line:
    """A line that is neither blank, a comment nor a setting, with the comment and the settings above it."""

    number: int
    text: str
    comment: str
    variables: dict[str, str]


@dataclass(frozen=True)
class Entry:
    schedule: str
    user: str | None
    command: str
    stdin: str


def lines(crontab: str) -> Iterator[Line]:
    variables: dict[str, str] = {}
    comment = ""
    for number, raw in enumerate(re.split(r"\r\n?|\n", crontab), 1):
        text = raw.strip()
        if setting := _SETTING.fullmatch(text):
            value = setting[3]
            quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
            variables = variables | {setting[2]: value[1:-1] if quoted else value}
            if len(variables) > MAX_VARIABLES:
                raise Unconvertible(f"line {number}: more than {MAX_VARIABLES} variables are set: split the file")
        elif text and not text.startswith("#"):
            yield Line(number, text, "" if _NO_DESCRIPTION.match(comment) else comment, variables)
        if re.search(r"[^\W_]", text):  # neither a blank line nor a ruler parts a comment from its line
            comment = text.lstrip("# \t") if text.startswith("#") else ""


def entry(text: str, *, system: bool) -> Entry:
    """Raises Unconvertible."""
    text = text.removeprefix("-")  # cronie's "keep this out of syslog"
    count = 1 if text.startswith("@") else 5
    *words, rest = text.split(None, count + system) or [""]
    if len(words) < count + system:
        user = " a user," * system
        raise Unconvertible(f"is neither NAME=value nor five time fields (or the like of @daily),{user} and a command")
    if system and not _USER.fullmatch(words[-1]):
        raise Unconvertible(f"{words[-1]!r} is not a user's name: leave out --system if the file has no user column")
    if not system and re.match(r"(root|www-data|nobody)\s", rest):
        raise Unconvertible(f"{rest.split()[0]!r} looks like a user, not a command: give --system")
    if re.match(r"[*?](\s|/\d)", rest):
        raise Unconvertible("has more than the five time fields that cron reads: write this one as a ScheduledJob")
    command, stdin = _split_at_percent(rest)
    if not command.strip():
        raise Unconvertible("has no command before its first %")
    return Entry(_schedule(words[:count]), words[-1] if system else None, command, stdin)


def _schedule(words: list[str]) -> str:
    if len(words) == 1:
        if (macro := words[0].lower()) in MACROS:
            return macro
        if macro == "@reboot":
            raise Unconvertible("@reboot names no time: use an init container or a Deployment")
        raise Unconvertible(f"{words[0]} is not a schedule of cron's: use five fields or one of {', '.join(MACROS)}")
    days = (words[2], words[4])
    if any(day.startswith("*") for day in days) and not any(map(is_star, days)):
        raise Unconvertible(
            f"since a day field starts with *, cron wants both {days[0]} and {days[1]} to match, where onbeat wants "
            "either: for a weekday in one week of the month write the like of MON#1, or test the day in the command"
        )
    # Of a name, cron reads three letters.
    return re.sub(r"([A-Z]{3})[A-Z]+", r"\1", " ".join(words).upper())


def _split_at_percent(text: str) -> tuple[str, str]:
    """What follows the first bare % is the command's input, in which each further one ends a line."""
    parts: list[list[str]] = [[]]
    for token in re.findall(r"\\.|.", text):
        if token == "%":
            parts.append([])
        else:
            unescaped = token == r"\%" or (token == r"\\" and len(parts) == 1)
            parts[-1].append(token[1] if unescaped else token)
    command, *rest = map("".join, parts)
    stdin = "\n".join(rest)
    return command, stdin if not stdin or stdin.endswith("\n") else stdin + "\n"
