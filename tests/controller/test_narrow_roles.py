"""The operator under watchNamespaces, with Roles only."""

from tests.controller.support import NOTHING, Tenant, await_unready
from tests.support import chart


def test_a_watched_namespace_is_served_though_another_refuses_the_operator(disposable, victim):
    server, outsider = disposable.api_server, Tenant(disposable).create()
    disposable.stop_operator()
    server.kubectl("delete", "clusterrolebinding", "onbeat-operator")
    try:
        server.apply(chart.roles({"watchNamespaces": [victim.name]}))
        disposable.operator_env |= {
            "ONBEAT_WATCH_NAMESPACES": f"missing,{victim.name}",
            "ONBEAT_NETWORK_POLICY": "true",
            "ONBEAT_EXECUTOR_DEFAULTS": '{"replicas": 1, "podTemplate": {"metadata": {"labels": {"a": "b"}}}}',
        }
        disposable.start_operator(wait=False)
        for each in (outsider, victim):
            each.job(schedule="@daily", **NOTHING)
        victim.condition("Ready", "Scheduled")
        victim.job(schedule="@hourly", **NOTHING)
        victim.until(lambda status: status["schedule"] == "@hourly")

        assert len(victim.kubectl("get", "pods", "-l", "a=b", "-o", "name").split()) == 1
        assert victim.get("networkpolicy", "onbeat-pool-default")["spec"]["egress"] == [{}]
        assert outsider.status() == {"observedGeneration": -1}
        await_unready(disposable, "missing")
    finally:
        outsider.delete()
        server.apply(chart.roles())
