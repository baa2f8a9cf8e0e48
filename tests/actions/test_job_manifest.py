import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from onbeat.kube.client import KubeError
from onbeat.kube.paths import JOBS
from onbeat.resources.jobs import job_manifest, job_name, trial_manifest
from tests.actions.cluster import template
from tests.actions.support import AWKWARD


def as_kubelet_expands(value):
    return re.sub(r"\$\$|\$\((\w+)\)", lambda found: "EXPANDED" if found[1] else "$", value)


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
@given(st.text("a0.-", max_size=25).map(lambda text: "a" + text * 10), st.integers(1, 99_999))
def test_names_leave_room_for_an_indexed_jobs_hostnames(job, attempt):
    assert re.fullmatch(r"[a-z0-9][-a-z0-9]{0,61}[a-z0-9]", f"{job_name(job, 'f' * 32, attempt)}-99999")


def test_values_stay_data_in_every_container_and_the_users_own_win():
    given = template(backoffLimit=6)
    given["spec"]["template"]["spec"]["initContainers"] = [
        {"name": "i", "env": [{"name": "ONBEAT_JOB", "value": "own"}]}
    ]
    values = {"ONBEAT_ITEM": AWKWARD, "ONBEAT_JOB": "j"}
    spec = job_manifest(given, name="n", job="j", owner_uid="u", values=values)["spec"]
    pod = spec["template"]["spec"]
    for container, job in ((pod["containers"][0], "j"), (pod["initContainers"][0], "own")):
        env = [(each["name"], as_kubelet_expands(each["value"])) for each in container["env"]]
        assert env == [("ONBEAT_ITEM", AWKWARD), ("ONBEAT_JOB", job)]
    assert spec["backoffLimit"] == 6
    assert "env" not in given["spec"]["template"]["spec"]["containers"][0]


async def test_the_api_server_judges_a_trial(bench):
    def judge(given):
        query = {"dryRun": "All", "fieldValidation": "Strict"}
        return bench.kube.request("POST", JOBS.path(bench.namespace), trial_manifest(given, "a.b" * 21), query=query)

    indexed = template(completionMode="Indexed", completions=100_000, parallelism=2)
    assert (await judge(indexed | {"metadata": {"creationTimestamp": None}}))["spec"]["backoffLimit"] == 0
    for wrong in ({"backofLimit": 1}, {"ttlSecondsAfterFinished": -1}):
        with pytest.raises(KubeError, match=next(iter(wrong))):
            await judge(template(**wrong))
    with pytest.raises(ValueError, match="labels must be a mapping"):
        trial_manifest(template() | {"metadata": {"labels": ["a"]}}, "job")
