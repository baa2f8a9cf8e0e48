"""What a conversion gives: objects, what differs about them, and what it had to leave out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from onbeat.resources.base import Opaque
from onbeat.resources.kinds import SCHEDULED_JOB
from onbeat.resources.names import API_VERSION
from onbeat.resources.validation import Invalid, problems
from onbeat.schedule.errors import ScheduleError

NAMED_AT_MOST = 5


class Unconvertible(Exception):
    """The message names the cause and the fix."""


@dataclass
class Outcome:
    objects: dict[str, Opaque] = field(default_factory=dict)
    differences: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    passed_over: Counter[str] = field(default_factory=Counter)
    refusals: list[str] = field(default_factory=list)

    @contextmanager
    def converting(self, source: str) -> Iterator[None]:
        """One thing that can't be converted doesn't stop the rest."""
        try:
            yield
        except (Unconvertible, ScheduleError, Invalid) as error:
            self.refusals.append(f"{source}: {error}")

    def add(self, manifest: Opaque, differences: Iterable[str]) -> None:
        name = full_name(manifest)
        if self.objects.setdefault(name, manifest) != manifest:
            raise Unconvertible("an earlier one has the same name, and only that one was kept: convert them apart")
        for difference in differences:
            self.differences[difference].append(name)

    def report(self) -> Iterator[str]:
        """Each difference once, however many jobs share it, so that the rare ones are not buried."""
        for difference, repeated in self.differences.items():
            names = list(dict.fromkeys(repeated))
            everyone = len(names) == len(self.objects) > NAMED_AT_MOST
            yield f"differs: {f'all {len(names)} jobs' if everyone else ', '.join(names)}: {difference}"
        if self.passed_over:
            yield "passed over: " + ", ".join(f"{count} {kind}" for kind, count in self.passed_over.items())
        yield from (f"not converted: {refusal}" for refusal in self.refusals)


def full_name(manifest: Opaque) -> str:
    metadata = manifest.get("metadata")
    given = metadata if isinstance(metadata, dict) else {}
    return "/".join(str(given[key]) for key in ("namespace", "name") if given.get(key)) or "(no name)"


def scheduled_job(metadata: Opaque, spec: Opaque) -> Opaque:
    """Raises Invalid rather than make one that `onbeat validate` would refuse."""
    manifest = {"apiVersion": API_VERSION, "kind": SCHEDULED_JOB.name, "metadata": metadata, "spec": spec}
    if found := problems(manifest):
        raise Invalid(*found)
    return manifest


def mapping(parent: Opaque, key: str) -> Opaque:
    """The mapping under `key`, empty if there is none."""
    part = parent.get(key) or {}
    if not isinstance(part, dict):
        raise Unconvertible(f"{key} must be a mapping of fields")
    return part
