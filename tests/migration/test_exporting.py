import json

import pytest
import yaml

from onbeat.schedule.parse import parse_schedule
from tests.migration.command import CRON_JOBS, cron_job, onbeat, template

SCHEDULES = {
    "0 30 2 * * ?": "30 2 * * *",
    "0 0 9 ? * 2-6": "0 9 * * 1,2,3,4,5",
    "0 /20 9 1,15 * ? *": "0,20,40 9 1,15 * *",
    "0 22-2 * NOV-FEB 7": "0 0,1,2,22,23 * 1,2,11,12 0",
    "*/5 9-17 */2 * MON-FRI": "*/5 9-17 */2 * MON-FRI",
    "0 0 ? * 5-7": "0 0 * * 0,5,6",
    "0 0 * * L": "0 0 * * 6",
    "@Daily": "@daily",
    "@every 90m": "@every 90m",
}


def exported(annotations=None, name="report", **spec):
    spec = {"schedule": "@daily", "jobTemplate": template()} | spec
    metadata = {"name": name, "annotations": annotations}
    job = {"apiVersion": "onbeat.dev/v1alpha1", "kind": "ScheduledJob", "metadata": metadata, "spec": spec}
    return onbeat("export", stdin=[job])


def test_there_and_back_gives_the_same_cronjobs(api_server, namespace):
    def as_served(text):
        created = api_server.kubectl("create", "--dry-run=server", "-n", namespace, "-oyaml", "-f-", stdin=text)
        specs = [each["spec"] for each in yaml.safe_load_all(created)]
        for spec in specs:  # defaults that Kubernetes applies only later
            spec.setdefault("timeZone", "UTC")
            spec["jobTemplate"]["spec"].setdefault("backoffLimit", 6)
            spec["jobTemplate"]["spec"].setdefault("podReplacementPolicy", "TerminatingOrFailed")
        return specs

    back = onbeat("export", stdin=onbeat("import", "-f", CRON_JOBS).text)
    assert as_served(back.text) == as_served(CRON_JOBS.read_text())
    assert "has no" not in back.errors


def test_schedules_keep_their_slots_in_a_form_that_kubernetes_takes(api_server, namespace):
    result = exported(schedule=None, schedules=list(SCHEDULES))
    assert [each["spec"]["schedule"] for each in result.objects] == list(SCHEDULES.values())
    assert api_server.apply(result.text, namespace=namespace).count("created") == len(SCHEDULES)
    for ours, theirs in SCHEDULES.items():
        for time in range(1_900_000_000, 1_932_000_000, 400_003):
            assert parse_schedule(ours, "UTC").next(time) == parse_schedule(theirs, "UTC").next(time)


def test_onbeats_defaults_are_written_out():
    spec = exported(
        misfirePolicy="Skip", jobTemplate=json.loads(json.dumps(template()).replace('"Never"', "null"))
    ).spec
    assert (
        spec
        == cron_job(
            schedule="@daily",
            timeZone="UTC",
            concurrencyPolicy="Forbid",
            startingDeadlineSeconds=60,
            jobTemplate=template(backoffLimit=0, podReplacementPolicy="Failed"),
        )["spec"]
    )


def test_it_names_what_a_cronjob_cannot_say():
    lost = {"retry": {"maxAttempts": 3}, "timeout": "1h", "excludeCalendars": ["holidays"], "forEach": {"count": 2}}
    result = exported(**lost, misfirePolicy="RunAll", priority=0)
    assert result.code == 0
    assert all(f"has no {field}" in result.errors for field in (*lost, "RunAll", "Queue"))
    assert "priority" not in result.errors


def test_a_job_that_does_not_run_does_not_start_running():
    assert exported({"onbeat.dev/suspended-until": "forever"}).spec["suspend"]
    assert exported(endTime="2020-01-01T00:00:00Z").spec["suspend"]
    assert "suspend" not in exported({"onbeat.dev/suspended-until": "2020-01-01T00:00:00Z"}).spec


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"schedule": "*/5 * * * * ?"}, "no seconds"),
        ({"schedule": "0 0 L * *"}, "L, W or #"),
        ({"schedule": "@manual"}, "no @manual"),
        ({"schedule": None, "after": {"jobName": "other"}}, "follow"),
        ({"jobTemplate": None, "http": {"url": "http://example.com"}}, "no http action"),
        ({"name": "n" * 53}, "52 characters"),
        ({"timeout": "soon"}, "spec.timeout"),
    ],
)
def test_a_job_that_no_cronjob_can_be_is_refused(given, said):
    result = exported(**given)
    assert (result.code, result.text) == (1, "")
    assert said in result.errors
