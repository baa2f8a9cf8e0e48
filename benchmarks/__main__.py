"""Runs benchmarks, keeps their figures in benchmarks/results.json, and writes docs/benchmarks.md from that."""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks import burst, drain, failover, footprint, growth, kubelet, report, scripts, soak
from benchmarks.figures import Figures
from benchmarks.lab import JARS, ROOT, SETTINGS, Lab

BENCHMARKS = {
    benchmark.__name__.replace("_", "-"): benchmark
    for benchmark in (
        *(burst.burst, burst.small_burst, burst.single, drain.drain, kubelet.job_start, kubelet.job_burst),
        *(footprint.apply, footprint.idle, drain.actions, drain.limits, burst.variety, growth.growth),
        *(growth.commands, scripts.schedule, scripts.ui, scripts.stream_join, failover.failover, soak.soak),
    )
}
ROUNDS = 3
PAGE, TRIALS = ROOT / "docs/benchmarks.md", ROOT / "dist/bench"


def setup(lab: Lab) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    peers = [f"{name} {version(name)}" for name in ("APScheduler", "PgQueuer", "Procrastinate")]
    return (
        f"{len(os.sched_getaffinity(0))} cores ({model[1] if model else platform.machine()}) and "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, with Python {platform.python_version()}, "
        f"Postgres {lab.admin.value('show server_version')} ({', '.join(f'`{k}={v}`' for k, v in SETTINGS.items())}), "
        f"{', '.join(peers)} and Quartz {JARS[0].resolve().stem.partition('-')[2] or 'not installed'}"
    )


def measure(name: str, lab: Lab, out: Figures, commit: str) -> dict[str, object]:
    print(f"{name} (load average {os.getloadavg()[0]:.1f})", flush=True)
    began = time.time()
    with out.trying(name):
        BENCHMARKS[name](lab, out)
    facts = {"setup": setup(lab), "commit": commit, "date": time.strftime("%Y-%m-%d")}
    return out.plain() | facts | {"scale": out.scale, "seconds": round(time.time() - began)}


def names(text: str) -> list[str]:
    given = text.replace(",", " ").split()
    if unknown := [name for name in given if name not in BENCHMARKS]:
        raise argparse.ArgumentTypeError(f"there is no {', '.join(unknown)}: choose from {', '.join(BENCHMARKS)}")
    return given


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--only", type=names, default=[], help=f"some of {', '.join(BENCHMARKS)}")
    parser.add_argument("--skip", type=names, default=[])
    parser.add_argument("--scale", type=float, default=1, help="other than 1, it is a trial and goes to dist/bench")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help=f"below {ROUNDS}, it is a trial too")
    parser.add_argument("--report", action="store_true", help="measure nothing, and only write the page")
    given = parser.parse_args()
    if not (0 < given.scale <= 1 and given.rounds > 0):
        parser.error("--scale must be above 0 and at most 1, and --rounds at least 1")

    file, page = ROOT / "benchmarks/results.json", PAGE
    if given.scale != 1 or given.rounds < ROUNDS:
        TRIALS.mkdir(parents=True, exist_ok=True)
        file, page = TRIALS / file.name, TRIALS / page.name

    def stored() -> report.Results:
        return dict(json.loads(file.read_text())) if file.exists() else {}

    failures = []
    if not given.report:
        # Before the first result, which changes the checkout.
        commit = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True, text=True)
        with tempfile.TemporaryDirectory(prefix="onbeat-") as directory, (lab := Lab(Path(directory))).postgres:
            for name in (name for name in given.only or BENCHMARKS if name not in given.skip):
                result = measure(name, lab, out := Figures(given.scale, given.rounds), commit.stdout.strip())
                file.write_text(json.dumps(stored() | {name: result}, indent=1) + "\n")
                failures += out.failures
    report.write(PAGE, page, BENCHMARKS, stored())
    print(f"Wrote {page.relative_to(ROOT)}")
    sys.exit("\n".join(f"Failed: {failure}" for failure in failures) or None)


if __name__ == "__main__":
    main()
