"""`onbeat import` and `onbeat export`."""

import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from onbeat.cli.output import file_name, note
from onbeat.cli.text import harmless
from onbeat.migration.cronjob import from_cron_job
from onbeat.migration.cronline import from_crontab
from onbeat.migration.cutover import CutOver
from onbeat.migration.export import to_cron_jobs
from onbeat.migration.outcome import Outcome, Unconvertible, full_name
from onbeat.resources.base import Opaque
from onbeat.resources.manifests import ManifestError, manifest_files, read
from onbeat.resources.writing import as_yaml
from onbeat.schedule.errors import ScheduleError
from onbeat.schedule.instants import parse_time
from onbeat.schedule.zones import load_zone

MAX_CRONTAB_BYTES = 2**20
STDIN = Path("-")

Files = Annotated[list[Path], typer.Option("--filename", "-f", help="A file, a folder, or - for standard input.")]
Namespace = Annotated[str | None, typer.Option("--namespace", "-n", help="The namespace of those that name none.")]


def import_jobs(
    files: Files = [STDIN],  # noqa: B006
    image: Annotated[str | None, typer.Option(help="Read crontabs, whose commands will run in this image.")] = None,
    system: Annotated[bool, typer.Option("--system", help="The crontab has a user column, as in /etc/cron.d.")] = False,
    time_zone: Annotated[str | None, typer.Option(help="The zone of schedules that name none. By default UTC.")] = None,
    start_time: Annotated[
        str | None,
        typer.Option(help="The RFC 3339 time from which slots are onbeat's. Says when to stop the old jobs."),
    ] = None,
    namespace: Namespace = None,
) -> None:
    """Print CronJobs or a crontab as ScheduledJobs, and what still differs on standard error."""
    now = datetime.now(UTC)
    if system and not image:
        raise typer.BadParameter("a crontab also needs --image", param_hint="--system")
    try:
        load_zone(time_zone or "UTC")
        cut_over = CutOver(parse_time(start_time)) if start_time else None
    except ScheduleError as error:
        raise typer.BadParameter(str(error)) from None
    if cut_over and cut_over.start <= now:
        raise typer.BadParameter("has passed: name a time after you will have applied", param_hint="--start-time")

    outcome = Outcome()
    if image:
        for path in (each for given in files for each in _crontab_files(given)):
            with outcome.converting(file_name(path)):
                from_crontab(_crontab(path), file_name(path), outcome, image=image, system=system, time_zone=time_zone)
        if cut_over:
            for job in outcome.objects.values():
                cut_over.hand_over(job)
    else:
        for source, cron_job in _objects(files, "CronJob", outcome, "; for a crontab, give --image"):
            with outcome.converting(source):
                job, differences = from_cron_job(cron_job, time_zone)
                if cut_over:
                    cut_over.hand_over(job, cron_job)
                outcome.add(job, differences)
    advice = cut_over.advice(now, "remove the crontab" if image else "suspend the CronJobs") if cut_over else None
    _finish(outcome, namespace, "line with a command" if image else "CronJob (for a crontab, give --image)", advice)


def export_jobs(files: Files = [STDIN], namespace: Namespace = None) -> None:  # noqa: B006
    """Print ScheduledJobs as CronJobs, and what a CronJob can't say on standard error."""
    outcome, now = Outcome(), datetime.now(UTC)
    for source, job in _objects(files, "ScheduledJob", outcome):
        with outcome.converting(source):
            cron_jobs, differences = to_cron_jobs(job, now)
            for cron_job in cron_jobs:
                outcome.add(cron_job, differences)
    _finish(outcome, namespace, "ScheduledJob")


def _objects(files: list[Path], kind: str, outcome: Outcome, hint: str = "") -> Iterator[tuple[str, Opaque]]:
    for path in manifest_files(files):
        found = []
        with outcome.converting(file_name(path)):
            try:
                found = read(_not_a_terminal(path))
            except ManifestError as error:
                raise Unconvertible(f"{error}{hint}") from None
        for each in found:
            if str(each.get("kind")).lower() == kind.lower():
                yield f"{file_name(path)}: {full_name(each)}", each
            else:
                outcome.passed_over[str(each.get("kind", "with no kind"))] += 1


def _crontab_files(path: Path) -> list[Path]:
    """Of a folder, what cron reads of /etc/cron.d: no name with a dot or a tilde, such as backup.dpkg-old."""
    return sorted(each for each in path.iterdir() if not {".", "~"} & set(each.name)) if path.is_dir() else [path]


def _crontab(path: Path) -> str:
    try:
        with sys.stdin.buffer if _not_a_terminal(path) == STDIN else path.open("rb") as file:
            data = file.read(MAX_CRONTAB_BYTES + 1)
        if len(data) > MAX_CRONTAB_BYTES:
            raise Unconvertible(f"is larger than {MAX_CRONTAB_BYTES // 2**20} MiB: split it")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise Unconvertible(f"can't be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Unconvertible("is not UTF-8 text: save it as UTF-8") from None


def _not_a_terminal(path: Path) -> Path:
    if path == STDIN and sys.stdin.isatty():
        raise typer.BadParameter("name a file, or pipe one in", param_hint="-f")
    return path


def _finish(outcome: Outcome, namespace: str | None, sought: str, advice: str | None = None) -> None:
    for each in outcome.objects.values() if namespace else ():
        each["metadata"].setdefault("namespace", namespace)
    if not outcome.objects and not outcome.refusals:
        outcome.refusals.append(f"the input holds no {sought}")
    sys.stdout.buffer.write("---\n".join(map(as_yaml, outcome.objects.values())).encode())
    sys.stdout.flush()
    for line in outcome.report():
        note(harmless(line))
    if advice and outcome.objects:
        note(advice)
    if outcome.refusals:
        raise typer.Exit(1)
