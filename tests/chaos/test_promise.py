"""A short run of the fault harness, and proof that its checker can fail. `make chaos` is the long run."""

from copy import deepcopy
from dataclasses import replace
from itertools import islice

import pytest

from tests.chaos.checker import check
from tests.chaos.faults import WEIGHTS, kinds
from tests.chaos.mutants import without
from tests.chaos.rig import Rig
from tests.chaos.summary import summary
from tests.chaos.trial import run_trial

SEED = 1
pytestmark = pytest.mark.timeout(400)


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("chaos")) as running:
        yield running


@pytest.fixture(scope="module")
def evidence(rig):
    return run_trial(rig, "whole", islice(kinds(SEED), 20), seed=SEED, gap=1.3, pools={"east": 2, "west": 2})


def test_no_fault_breaks_the_promise(evidence):
    violations = check(evidence)
    print(summary(SEED, evidence, violations))
    assert not violations
    assert {fault.kind for fault in evidence.faults} == WEIGHTS.keys()
    assert {effect.job for effect in evidence.effects if effect.done} >= {"once", "http-rerun", "exec-rerun"}


@pytest.mark.parametrize(
    ("safeguard", "script", "broken"),
    [
        ("fencing", [("late_write", "fire", 11)], {"each_slot_once", "nothing_twice"}),
        ("claim-token", [("lost_reply", "claim")] * 2, {"each_loss_has_a_cause"}),
    ],
)
def test_the_checker_fails_without(rig, safeguard, script, broken):
    with without(rig.store, safeguard):
        namespace = safeguard.replace("-", "")
        evidence = run_trial(rig, namespace, script, seed=SEED, gap=0.5, pools={"only": 2}, jobs=20, every_kind=False)
    violations = check(evidence)
    print(summary(SEED, evidence, violations))
    assert violations.keys() >= broken


def record(evidence, job, phase="Succeeded"):
    """Not the first slot's, of which the checker can't know whether the job was there in time."""
    records = (each for each in evidence.history if (each.job, each.phase) == (job, phase))
    return sorted(records, key=lambda each: each.slot)[1]


def effect(evidence, job):
    of = record(evidence, job)
    return next(e for e in evidence.effects if (e.job, e.slot, e.attempt) == (job, of.slot, of.attempt))


def run_a_skipped_slot(evidence):
    job = "skip-forbid-fail"
    slot = int(record(evidence, job, "Skipped").slot)
    evidence.effects.append(replace(effect(evidence, job), slot=slot, occasion=slot))


FORGERIES = [
    ("each_slot_once", lambda e: e.history.remove(record(e, "runall-allow-rerun"))),
    ("nothing_early", lambda e: setattr(e.effects[0], "started", e.effects[0].slot - 0.001)),
    ("nothing_twice", lambda e: e.effects.append(replace(effect(e, "runall-allow-fail"), attempt=2))),
    ("nothing_twice", lambda e: e.effects.append(replace(next(x for x in e.effects if x.job == "once"), attempt=99))),
    ("records_match_effects", lambda e: e.effects.remove(effect(e, "http-rerun"))),
    ("records_match_effects", run_a_skipped_slot),
    ("policies_kept", lambda e: setattr(record(e, "runall-queue-rerun"), "phase", "Missed")),
    ("each_follower_once", lambda e: e.history.remove(record(e, "after-succeeded"))),
    ("limits", lambda e: setattr(effect(e, "runall-queue-fail"), "ended", e.ended[1])),
    ("limits", lambda e: e.group_limits.update(few=1)),
    ("nothing_stranded", lambda e: setattr(e.jobs[0], "cursor", e.ended[0])),
    ("counters_match_rows", lambda e: setattr(e.jobs[0], "kept", e.jobs[0].kept + 1)),
]


@pytest.mark.parametrize(("rule", "forge"), FORGERIES, ids=[rule for rule, _ in FORGERIES])
def test_each_rule_sees_forged_evidence(evidence, rule, forge):
    forged = deepcopy(evidence)
    forge(forged)
    assert rule in check(forged)
