"""The operator's probes tell when its watches are broken."""

import json
from http.client import HTTPConnection

import pytest

from onbeat.dev.probe import answers, is_ready
from onbeat.resources.crds import definitions
from tests.controller.support import await_unready, manifest
from tests.support import chart
from tests.support.eventually import eventually

# kopf asks for the user's name as it starts, and fails where the pod's user has none.
NAMELESS_USER = "import getpass; getpass.getuser = lambda: {}['uid not found']"


def test_an_operator_whose_watches_keep_failing_is_not_ready(disposable, victim, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(NAMELESS_USER)
    disposable.stop_operator()
    victim.pool(replicas=0)
    disposable.operator_env["PYTHONPATH"] = str(tmp_path)
    disposable.start_operator(wait=False)

    eventually(lambda: victim.get("executorpool", "default")["status"].get("conditions"))
    await_unready(disposable, "uid not found")


@pytest.mark.parametrize("plural", ["calendars", "deployments"])  # kopf watches the one, our own client the other
def test_a_refused_watch_is_named_and_fails_readiness_but_not_liveness(disposable, plural):
    server = disposable.api_server
    role = server.get("clusterrole", "onbeat-operator")
    (rule,) = (rule for rule in role["rules"] if plural in rule["resources"])
    if others := [each for each in rule["resources"] if each != plural]:
        role["rules"].append(rule | {"resources": others})
    rule |= {"resources": [plural], "verbs": [verb for verb in rule["verbs"] if verb != "watch"]}
    server.kubectl("replace", "-f", "-", stdin=json.dumps(role))
    try:
        disposable.start_operator(wait=False)
        await_unready(disposable, f"{plural}.{rule['apiGroups'][0]} is forbidden")
        assert answers(HTTPConnection("127.0.0.1", disposable.operator_port), "/healthz")
    finally:
        server.apply(chart.roles())
        disposable.stop_operator()


def test_a_missing_kind_is_named_and_is_watched_once_it_is_installed(disposable, victim):
    disposable.stop_operator()
    disposable.api_server.kubectl("delete", "crd", "concurrencygroups.onbeat.dev")
    try:
        disposable.start_operator(wait=False)
        eventually(lambda: "no CRD for ConcurrencyGroup" in (disposable.directory / "operator.log").read_text())
    finally:
        disposable.api_server.apply(*definitions())
    eventually(lambda: is_ready(disposable.operator_port))
    # Without a watch the first may be found by a LIST, but the next LIST is over 30 s later.
    for name in ("first", "second"):
        victim.apply(manifest("ConcurrencyGroup", name, {"limit": 1}))
        eventually(lambda name=name: victim.status(name, "concurrencygroup").get("conditions"), timeout=25)
