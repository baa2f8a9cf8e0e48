"""The API server and `onbeat validate` judge a manifest alike."""

import json

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onbeat.dev.errors import DevError
from onbeat.resources.kinds import KINDS
from onbeat.resources.manifests import documents, manifest_files, read
from onbeat.resources.validation import is_ours, parse_spec, problems
from tests.support.chart import ROOT
from tests.support.eventually import eventually

SECRET = {"secretKeyRef": {"name": "database", "key": "uri"}}
SQL = {"connection": SECRET, "statement": "select $1"}
POD = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "a", "resources": {"limits": {"cpu": 1}}}]}}


def manifest(kind, name="a", **spec):
    spec = {key: value for key, value in spec.items() if value is not None}
    return {"apiVersion": "onbeat.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def job(**spec):
    return manifest("ScheduledJob", **{"schedule": "@daily", "http": {"url": "http://example.com"}} | spec)


# The manifest, the field, and words of the fix that both give.
BAD = [
    (job(http=None), "spec", "exactly one of jobTemplate"),
    (job(sql=SQL), "spec", "exactly one of jobTemplate"),
    (job(schedule=None), "spec.schedule", "@manual"),
    (job(schedule=""), "spec.schedule", "at least 1"),
    (job(schedules=["@daily"]), "spec", "at most one of schedule and schedules"),
    (job(timeZone="Europe/Berln"), "spec.timeZone", "Europe/Berlin"),
    (job(timeZone="Local"), "spec.timeZone", "IANA"),
    (job(timeZone="+02:00"), "spec.timeZone", "IANA"),
    (job(timezone="UTC"), "spec.timezone", "unknown"),
    (job(timeout="1d"), "spec.timeout", "largest unit is h"),
    (job(timeout="87601h"), "spec.timeout", "87600h"),
    (job(recoveryTimeout="1s"), "spec.recoveryTimeout", "at least 5s"),
    (job(startTime="2031-01-01T00:00:00Z", endTime="2030-01-01T00:00:00Z"), "spec.endTime", "later than startTime"),
    (job(startTime="1960-01-01T00:00:00Z"), "spec.startTime", "earliest is 1970"),
    (job(fixedDelay=True), "spec.fixedDelay", "@every 90s"),
    (job(misfirePolicy="RunAll", concurrencyPolicy="Forbid"), "spec.concurrencyPolicy", "use Queue or Allow"),
    (job(concurrencyPolicy="forbid"), "spec.concurrencyPolicy", "Forbid"),
    (job(concurrencyLimit=0), "spec.concurrencyLimit", "greater than or equal to 1"),
    (job(passResult=True, concurrencyLimit=2), "spec.passResult", "one run at a time"),
    (job(forEach={"items": ["a"], "count": 1}), "spec.forEach", "exactly one of items"),
    (job(forEach={"items": ["a" * 1025]}), "spec.forEach.items[0]", "1024"),
    (job(after={}), "spec.after", "exactly one of jobName and selector"),
    (job(http={}), "spec.http", "exactly one of url and urlFrom"),
    (job(http={"url": "example.com/a"}), "spec.http.url", "start with http://"),
    (job(http={"url": "http://$(ONBEAT_ITEM).example.com"}), "spec.http.url", "move it to the path"),
    (job(http={"urlFrom": SECRET, "headers": [{"name": "Accept:"}]}), "spec.http.headers[0].name", "no colon"),
    (job(http={"urlFrom": SECRET, "body": "$(ONBEAT_JOB)"}), "spec.http.body", "use json"),
    (job(http={"urlFrom": SECRET, "successCodes": ["200"]}), "spec.http.successCodes[0]", "must be"),
    (job(http=None, sql=SQL | {"statement": "vacuum $(ONBEAT_ITEM)"}), "spec.sql.statement", "in params"),
    (job(http=None, exec={"command": [""]}), "spec.exec.command", "start with a program"),
    (job(http=None, sql={"statement": "select 1"}), "spec.sql.connection", "equired"),
    (job(name="n" * 64), "metadata.name", "63"),
    (manifest("ExecutorPool", replicas=-1), "spec.replicas", "greater than or equal to 0"),
    (manifest("ConcurrencyGroup"), "spec", "set limit, rate or both"),
    (manifest("ConcurrencyGroup", rate={"runs": 1, "per": "10ms"}), "spec.rate.per", "at least 1s"),
    (manifest("Calendar", timeZone="Mars/Olympus"), "spec.timeZone", "IANA"),
]
GOOD = [
    job(http=None, jobTemplate={"metadata": {"labels": {"a": "b"}}, "spec": {"template": POD, "newerField": 1}}),
    job(http={"urlFrom": SECRET, "json": {"a": [1, None, {"b": "$(ONBEAT_JOB)"}]}}, jitter="1m30s"),
    job(http={"url": "HTTPS://[::1]:8443?a=$(ONBEAT_JOB)", "body": "$$(ONBEAT_JOB) $(HOME)".ljust(262_144)}),
    job(http=None, sql=SQL | {"params": [1, "a", {"b": True}]}, forEach={"items": ["a", 2]}),
    job(http=None, python={"function": "a.b:c", "kwargs": {"a": {"b": 1}}}, schedule="@every 5s", fixedDelay=True),
    job(schedule=None, after={"selector": {}, "outcomes": ["Failed"]}, startTime="2030-01-01T00:00:00+01:00"),
    manifest("ExecutorPool", replicas=0, podTemplate=POD),
    manifest("Calendar", holidays={"country": "DE"}, windows=[{"days": ["Sun"], "from": "02:00", "to": "04:00"}]),
    manifest("Calendar", holidays=[{"market": "NYSE"}], dates=["2030-12-24"]),
    manifest("ConcurrencyGroup", limit=0, rate={"runs": 5, "per": "1s"}),
]
EXAMPLES = [each for file in manifest_files([ROOT / "examples"]) for each in read(file) if is_ours(each)]

DURATIONS = ["0", "1ms", "4s", "5s", "1.5h", "1h30m", "+1m", "-1s", "1d", "1 h", "", "87601h", 5]
TIMES = ["2030-01-01T00:00:00Z", "2030-01-01T02:00:00+01:00", "2030-01-01", "2030-01-01 00:00:00Z", 1_900_000_000]
COUNTS = [-1, 0, 1, 2, 100_001, 2**31, "1", True, 1.5]
FLAGS = [True, False, "true", 1]
VALUES = {
    **dict.fromkeys(["timeout", "startTimeout", "recoveryTimeout", "jitter", "expectSuccessWithin"], DURATIONS),
    **dict.fromkeys(["maxRuns", "concurrencyLimit", "queueLimit", "priority", "startingDeadlineSeconds"], COUNTS),
    **dict.fromkeys(["suspend", "fixedDelay", "passResult"], FLAGS),
    **dict.fromkeys(["startTime", "endTime"], TIMES),
    "schedule": [None, "@every 1m", "", 5],
    "schedules": [[], ["@every 1m"], ["@every 1m", "@daily"], "@daily"],
    "timeZone": ["Asia/Tokyo", "US/Pacific", "asia/tokyo", "Local", "", "posix/UTC"],
    "misfirePolicy": ["Skip", "RunAll", "All"],
    "concurrencyPolicy": ["Allow", "Forbid", "Queue", "Replace"],
    "after": [{}, {"jobName": "b"}, {"jobName": "B"}, {"selector": {}, "outcomes": []}],
    "forEach": [{}, {"count": 0}, {"items": []}, {"items": [1.5]}, {"count": 1, "parallelism": 0}],
    "retry": [{}, {"maxAttempts": 0}, {"backoff": "1m"}, {"attempts": 2}],
    "cronJobRef": [{"name": "b"}, {}],
    "http": [None, {"urlFrom": SECRET}],
}
CHANGES = st.sampled_from([(field, value) for field, values in VALUES.items() for value in values])


def editor_errors(document):
    schema = json.loads((ROOT / f"schemas/{document['kind'].lower()}_v1alpha1.json").read_text())
    return [error.message for error in jsonschema.Draft7Validator(schema).iter_errors(document)]


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize(("document", "field", "fix"), BAD, ids=[f"{field} {fix}" for _, field, fix in BAD])
def test_both_refuse_with_the_field_and_the_fix(dry_run, document, field, fix):
    (problem,) = problems(document)
    assert problem.field == field
    assert fix in problem.message
    refusal = dry_run(document)
    assert field in refusal
    assert fix in refusal


@pytest.mark.parametrize("document", GOOD + EXAMPLES, ids=lambda each: f"{each['kind']}/{each['metadata']['name']}")
def test_all_accept_and_nothing_is_pruned(dry_run, document):
    assert problems(document) == editor_errors(document) == []
    stored = dry_run(document | {"metadata": {"name": document["metadata"]["name"]}})
    assert isinstance(stored, dict), stored
    assert holds(stored["spec"], document.get("spec", {}))
    model = KINDS[document["kind"]].spec
    assert parse_spec(model, stored["spec"]) == parse_spec(model, document.get("spec"))
    assert stored.get("status", {}).get("observedGeneration", -1) == -1


@settings(derandomize=True, deadline=None, max_examples=600)
@given(st.lists(CHANGES, min_size=1, max_size=3))
def test_they_agree(dry_run, changes):
    document = job(**dict(changes))
    assert isinstance(dry_run(document), str) == bool(problems(document))


def test_plain_values_are_read_as_kubectl_reads_them(api_server):
    values = "y, N, yes, Off, ~, 0644, 0o644, 0x1F, 1_000, 08, 1e3, 1e-05, -.5, 1.10, 1.2.3, 12e4567, 22:00, 2030-12-24"
    text = f"apiVersion: example.com/v1\nkind: Sample\nmetadata: {{name: a}}\nvalues: [{values}]\n"
    theirs = json.loads(api_server.kubectl("label", "--local", "-f-", "-ojson", "a=b", stdin=text))
    assert documents(text.encode())[0]["values"] == theirs["values"]


@pytest.mark.parametrize(
    ("text", "field"),
    [
        ("metadata: {name: a, labels: {version: 1}}", "metadata.labels"),
        ("spec: {schedule: '@daily', python: {function: 'a:b', kwargs: {n: 3}}}", "spec.python.kwargs"),
        ("spec: {schedule: '@daily', http: {url: 'http://a', json: {on: 1}}}", "spec.http.json"),
    ],
)
def test_text_that_yaml_reads_as_something_else_needs_quotes(text, field):
    (problem,) = problems(job() | documents(text.encode())[0])
    assert (problem.field, "in quotes" in problem.message) == (field, True)


def test_a_wrong_cron_field_is_left_to_the_operator(dry_run):
    document = job(schedule="61 * * * *")
    assert dry_run(document)["spec"]["schedule"] == "61 * * * *"
    assert [problem.field for problem in problems(document)] == ["spec.schedule"]


def test_kubectl_shows_the_refusal(with_crds, namespace):
    with pytest.raises(DevError, match=r"spec\.timeout: .* largest unit is h") as refusal:
        with_crds.apply(job(timeout="1d"), namespace=namespace)
    assert "at least" not in str(refusal.value)


def test_kubectl_explains_a_field(with_crds):
    def explained():
        try:
            return with_crds.kubectl("explain", "sj.spec.retry.backoff")
        except DevError:  # The server publishes a new kind's schema a moment after it serves the kind.
            return None

    assert "The wait after the first failure." in eventually(explained)


@pytest.mark.parametrize("document", [job(timezone="UTC"), job(timeout="1d"), job(retry={"maxAttempts": "3"})])
def test_an_editor_marks_a_mistake(document):
    assert len(editor_errors(document)) == 1
