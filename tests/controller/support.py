"""A namespace as its user sees it."""

import secrets
import urllib.request

import psycopg
from prometheus_client.parser import text_string_to_metric_families

from onbeat.dev.errors import DevError
from onbeat.dev.probe import is_ready
from tests.support.eventually import eventually

EVERY_SECOND = "* * * * * ?"
NOTHING = {"exec": {"command": ["/bin/true"]}}


def manifest(kind, name, spec, **metadata):
    return {"apiVersion": "onbeat.dev/v1alpha1", "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def template(**container):
    containers = [{"name": "main", "image": "busybox", **container}]
    return {"spec": {"template": {"spec": {"restartPolicy": "Never", "containers": containers}}}}


def conditions(status):
    return {each["type"]: each for each in status.get("conditions", ())}


def metrics(port):
    """The value of each series, by its name and its labels' values in the order of their names."""
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as reply:
        families = text_string_to_metric_families(reply.read().decode())
    samples = (sample for family in families for sample in family.samples)
    return {(each.name, *(value for _, value in sorted(each.labels.items()))): each.value for each in samples}


def await_unready(installation, why):
    """Waits until the operator's log gives `why` as the reason that it is not ready, and its probe agrees."""

    def said():
        lines = (installation.directory / "operator.log").read_text().splitlines()
        return [line for line in lines if "not ready, because" in line and why in line]

    eventually(said)
    eventually(lambda: not is_ready(installation.operator_port))


class Tenant:
    def __init__(self, installation, name=None):
        self.installation, self.name = installation, name or f"tenant-{secrets.token_hex(4)}"
        self.server = installation.api_server

    def create(self):
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.server.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.name, "labels": labels}})
        return self

    def delete(self, wait=False):
        self.server.kubectl("delete", "namespace", self.name, f"--wait={wait}", "--ignore-not-found")

    def kubectl(self, *arguments):
        return self.server.kubectl("-n", self.name, *arguments)

    def apply(self, *objects):
        self.server.apply(*objects, namespace=self.name)

    def job(self, name="job", annotations=None, **spec):
        self.apply(manifest("ScheduledJob", name, spec, annotations=annotations or {}))

    def pool(self, name="default", **spec):
        self.apply(manifest("ExecutorPool", name, {"replicas": 1} | spec))

    def get(self, kind, name):
        """Fails as an assertion, so that `eventually` waits for the object."""
        try:
            return self.server.get(kind, name, "-n", self.name)
        except DevError as error:
            raise AssertionError(str(error)) from None

    def status(self, name="job", kind="sj"):
        return self.get(kind, name)["status"]

    def until(self, holds, name="job", kind="sj"):
        """The first status of the current generation for which `holds` is true."""

        def check():
            found = self.get(kind, name)
            status = found["status"]
            assert status["observedGeneration"] == found["metadata"]["generation"] and holds(status), status
            return status

        return eventually(check, interval=0.25)

    def condition(self, type, reason, name="job", kind="sj"):
        """Waits until the condition has this reason."""
        status = self.until(lambda status: conditions(status).get(type, {}).get("reason") == reason, name, kind)
        return conditions(status)[type]

    def total(self, phase, least, name="job"):
        return self.until(lambda status: status.get("totals", {}).get(phase, 0) >= least, name)

    def sql(self, query, *params):
        with psycopg.connect(self.installation.store_uri, autocommit=True) as connection:
            cursor = connection.execute(query, params or None)
            return cursor.fetchall() if cursor.description else None

    def stored(self, column, name="job"):
        rows = self.sql(f"select {column} from onbeat.jobs where namespace = %s and name = %s", self.name, name)
        return rows[0][0] if rows else None

    def metric(self, name, job="job"):
        return metrics(self.installation.operator_port).get((f"onbeat_job_{name}", self.name, job))
