import json

import pytest
import yaml

from tests.migration.command import CRON_JOBS, cron_job, onbeat, template


def imported(*objects, options=()):
    return onbeat("import", "-f", "-", *options, stdin=list(objects))


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ({}, {"concurrencyPolicy": "Allow", "timeZone": "UTC"}),
        ({"concurrencyPolicy": "Forbid"}, {"concurrencyPolicy": "Queue", "queueLimit": 1}),
        ({"concurrencyPolicy": "Replace"}, {"concurrencyPolicy": "Replace"}),
        ({"suspend": True, "failedJobsHistoryLimit": 0}, {"suspend": True, "failedJobsHistoryLimit": 0}),
        ({"schedule": "CRON_TZ=Asia/Tokyo  0 9 * * *"}, {"schedule": "0 9 * * *", "timeZone": "Asia/Tokyo"}),
        ({}, {"jobTemplate": template(backoffLimit=6, podReplacementPolicy="TerminatingOrFailed")}),
        (
            {"jobTemplate": template(backoffLimitPerIndex=1, podFailurePolicy={"rules": []})},
            {
                "jobTemplate": template(
                    backoffLimitPerIndex=1, podFailurePolicy={"rules": []}, podReplacementPolicy="Failed"
                )
            },
        ),
    ],
)
def test_a_cronjobs_behaviour_is_written_out(given, written):
    spec = imported(cron_job(**given)).spec
    assert {key: spec[key] for key in written} == written


def test_an_octal_mode_stays_a_number():
    text = CRON_JOBS.read_text().replace(
        "configMap: {name: settings}", "configMap: {name: settings, defaultMode: 0o400}"
    )
    assert "defaultMode: 256\n" in onbeat("import", stdin=text).text


def test_what_it_prints_is_valid():
    result = onbeat("import", "-f", CRON_JOBS)
    assert (result.code, len(result.objects)) == (0, 3)
    assert onbeat("validate", "-", stdin=result.text).code == 0


@pytest.mark.parametrize("output", ["yaml", "json"])
def test_live_cronjobs_convert_as_their_files_do(api_server, namespace, output):
    api_server.kubectl("apply", "-n", namespace, "-f", CRON_JOBS)
    cron_jobs = ["cronjobs", "--all", "-n", namespace]
    api_server.kubectl("annotate", *cron_jobs, "argocd.argoproj.io/tracking-id=a", "meta.helm.sh/release-name=a")
    api_server.kubectl("label", *cron_jobs, "app.kubernetes.io/instance=a", "kustomize.toolkit.fluxcd.io/name=a")
    live = api_server.kubectl("get", "cronjobs", "-n", namespace, "-o", output, "--show-managed-fields")

    from_files = onbeat("import", "-f", CRON_JOBS, "-n", namespace).objects
    assert onbeat("import", stdin=live).objects == sorted(from_files, key=lambda each: each["metadata"]["name"])


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.encode("utf-16"),
        lambda text: f"---\n\n---\n{text}\n---\nkind: ConfigMap\n",
        lambda text: text.replace("batch/v1", "batch/v1beta1"),
        lambda text: json.dumps({"kind": "List", "items": list(yaml.safe_load_all(text))}, sort_keys=True, indent="\t"),
    ],
)
def test_however_the_file_was_saved_the_output_is_the_same(saved):
    assert onbeat("import", stdin=saved(CRON_JOBS.read_text())).text == onbeat("import", "-f", CRON_JOBS).text


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({}, "give --time-zone"),
        ({"schedule": "30 2 * * *", "timeZone": "Europe/Berlin"}, "clock change"),
        ({"schedule": "@every 1h"}, "@every counts from"),
        ({"concurrencyPolicy": "Replace"}, "Replace waits"),
    ],
)
def test_what_still_differs_is_said_where_it_applies(given, said):
    assert said in imported(cron_job(**given)).errors
    assert said not in imported(cron_job(schedule="30 2 * * *", timeZone="UTC")).errors


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"schedule": "61 * * * *"}, "minute field"),
        ({"schedule": "0 0 12 * * ?"}, "5 fields"),
        ({"schedule": None}, "spec.schedule is missing"),
        ({"timezone": "UTC"}, "use timeZone"),
        ({"timeZone": "Berlin"}, "Europe/Berlin"),
        ({"concurrencyPolicy": "forbid"}, "Allow, Forbid, Replace"),
        ({"startingDeadlineSeconds": 0}, "never starts"),
        ({"jobTemplate": {"spec": []}}, "containers"),
        ({"jobTemplate": "x"}, "jobTemplate must be a mapping"),
    ],
)
def test_a_bad_one_is_named_and_the_rest_are_converted(given, said):
    result = imported(cron_job("bad", **given), cron_job("good"))
    assert [each["metadata"]["name"] for each in result.objects] == ["good"]
    assert result.code == 1
    assert "not converted: standard input: bad: " in result.errors
    assert said in result.errors


def test_two_of_one_name_are_not_merged_silently():
    result = imported(cron_job(), cron_job(schedule="@daily"))
    assert (result.code, result.spec["schedule"]) == (1, "0 12 * * *")


@pytest.mark.parametrize("text", ["", "0 * * * * backup\n", "* * * * * backup\n"])
def test_input_without_cronjobs_is_an_error_that_mentions_crontabs(text):
    result = onbeat("import", stdin=text)
    assert (result.code, result.text) == (1, "")
    assert "--image" in result.errors
