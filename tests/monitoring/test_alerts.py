"""The chart's rules and dashboard, under the real promtool."""

import json
import re
from urllib.request import ProxyHandler, build_opener

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support import chart
from tests.support.eventually import eventually
from tests.support.receiver import Reply

JOB = 'namespace="team",scheduledjob="report"'
POOL = 'namespace="team",pool="default"'
HEALTHY = {
    "onbeat_operator_acting": "1x200",
    "onbeat_store_up": "1x200",
    f"onbeat_pool_has_leader{{{POOL}}}": "1x200",
    f'onbeat_executor_store_up{{{POOL},pod="a"}}': "1x200",
    f"onbeat_job_ready{{{JOB}}}": "1x200",
    **{f"onbeat_job_{name}{{{JOB}}}": "0x200" for name in ("last_run_failed", "overdue", "suspended", "blocked")},
    f"onbeat_job_oldest_active_run_start_timestamp_seconds{{{JOB}}}": "60x200",
}
# What differs from a healthy installation, in samples a minute apart; the minute; and all the alerts that then fire.
CASES = [
    ({}, 120, []),
    ({"job_last_run_failed": "1x200"}, 3, ["JobFailing"]),
    ({"job_last_run_failed": "1x5 0x200"}, 7, []),
    ({"job_last_run_failed": "1x200", "job_suspended": "1x200"}, 10, []),
    ({"job_overdue": "1x200"}, 3, ["JobOverdue"]),
    ({"job_blocked": "1x200"}, 60, []),
    ({"job_blocked": "1x200"}, 65, ["JobBlocked"]),
    ({"job_blocked": "1x200", "job_oldest_active_run_start_timestamp_seconds": "0x200"}, 65, []),
    ({"job_ready": "0x200"}, 10, []),
    ({"job_ready": "0x200"}, 16, ["JobNotReady"]),
    ({"pool_has_leader": "0x2 1x200"}, 6, []),
    ({"pool_has_leader": "0x200"}, 6, ["PoolHasNoLeader"]),
    ({"executor_store_up": "0x200"}, 6, ["ExecutorCutOff"]),
    (dict.fromkeys(["store_up", "executor_store_up", "pool_has_leader", "job_ready"], "0x200"), 20, ["StoreDown"]),
    ({"operator_acting": "1 0 1x200"}, 6, []),
    ({"operator_acting": "0x200"}, 6, ["OperatorDown"]),
    ({"operator_acting": "1 stale"}, 7, ["OperatorDown"]),
]


def monitoring(**values):
    rendered = chart.render({"monitoring": {"enabled": True, **values}}, "--show-only", "templates/monitoring.yaml")
    return {(each["kind"], each["metadata"]["name"]): each for each in rendered}


@pytest.fixture(scope="module")
def objects():
    return monitoring()


@pytest.fixture(scope="module")
def rules(objects):
    return objects["PrometheusRule", "onbeat"]["spec"]


@pytest.fixture(scope="module")
def queries(objects):
    dashboard = json.loads(objects["ConfigMap", "onbeat-dashboard"]["data"]["onbeat.json"])
    return [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]


def test_each_fault_fires_its_alert_and_no_other(promtool, rules, tmp_path):
    tests = [
        {
            "name": f"{changes} at minute {minute}",
            "interval": "1m",
            "input_series": [
                {"series": series, "values": changes.get(re.match(r"onbeat_(\w+)", series)[1], values)}
                for series, values in HEALTHY.items()
            ],
            "promql_expr_test": [
                {
                    "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                    "eval_time": f"{minute}m",
                    "exp_samples": [{"labels": f'{{alertname="Onbeat{name}"}}', "value": 1} for name in firing],
                }
            ],
        }
        for changes, minute, firing in CASES
    ]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    (tmp_path / "tests.yaml").write_text(yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": tests}))
    promtool("check", "rules", tmp_path / "rules.yaml")
    promtool("test", "rules", tmp_path / "tests.yaml")
    tried = {f"Onbeat{name}" for *_, firing in CASES for name in firing}
    assert tried == {rule["alert"] for rule in rules["groups"][0]["rules"]}


def test_the_dashboards_queries_parse(promtool, queries, tmp_path):
    recorded = [{"record": f"q{n}", "expr": each.replace("$__rate_interval", "5m")} for n, each in enumerate(queries)]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": recorded}]}))
    promtool("check", "rules", tmp_path / "rules.yaml")


def test_rules_can_be_tuned():
    tuned = monitoring(
        labels={"release": "prometheus"},
        rules={"disabled": ["OnbeatJobFailing"], "labels": {"team": "a"}, "blockedAfterSeconds": 7_200_000},
    )["PrometheusRule", "onbeat"]
    rules = {rule["alert"]: rule for rule in tuned["spec"]["groups"][0]["rules"]}
    assert tuned["metadata"]["labels"]["release"] == "prometheus"
    assert "OnbeatJobFailing" not in rules
    assert "> 7200000 " in rules["OnbeatJobBlocked"]["expr"]
    assert rules["OnbeatJobBlocked"]["labels"] == {"severity": "warning", "team": "a"}
    with pytest.raises(chart.HelmError, match="JobFailed is unknown"):
        monitoring(rules={"disabled": ["JobFailed"]})


def test_the_operators_pods_are_scraped(objects):
    (pod,) = (each["spec"]["template"] for each in chart.render() if each["kind"] == "Deployment")
    monitor = objects["PodMonitor", "onbeat"]["spec"]
    assert monitor["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
    assert monitor["podMetricsEndpoints"][0]["scrapeTimeout"] == monitor["podMetricsEndpoints"][0]["interval"]
    assert monitor["podMetricsEndpoints"][0]["port"] == pod["spec"]["containers"][0]["ports"][0]["name"]


def test_every_metric_that_is_named_exists(objects, rules, queries, installation, team, receiver):
    def scraped(port):
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics") as response:
            families = text_string_to_metric_families(response.read().decode())
        return {sample.name for family in families for sample in family.samples}

    def manifest(kind, name, **spec):
        return {"apiVersion": "onbeat.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}

    # One run succeeds and the next hangs, since some series exist only then.
    receiver.reply("/", Reply(), Reply(hold=True))
    job = manifest("ScheduledJob", "a", schedule="@every 1s", http={"url": receiver.url()})
    installation.api_server.apply(manifest("ExecutorPool", "default", replicas=1), job, namespace=team)
    eventually(lambda: len(receiver.seen()) == 2)
    (executor,) = installation.executors(team)
    named = set(
        re.findall(r"onbeat_\w+", " ".join([*queries, *(rule["expr"] for rule in rules["groups"][0]["rules"])]))
    )
    (endpoint,) = objects["PodMonitor", "onbeat-executors"]["spec"]["podMetricsEndpoints"]
    dropped = re.compile(endpoint["metricRelabelings"][0]["regex"])

    def all_exist():
        from_executor = {name for name in scraped(executor.health_port) if not dropped.fullmatch(name)}
        assert named - scraped(installation.operator_port) - from_executor == set()
        return True

    eventually(all_exist, interval=0.5)
    (pod,) = installation.api_server.get("pods", "-n", team, "--selector=onbeat.dev/pool")["items"]
    assert endpoint["port"] in [port["name"] for port in pod["spec"]["containers"][0]["ports"]]
