"""A person's way into one namespace of a cluster, found as kubectl finds it."""

import ipaddress
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from onbeat.kube.client import Kube, KubeError, Object, Query
from onbeat.kube.library import Configuration, config
from onbeat.kube.paths import PODS, Resource, custom
from onbeat.resources.names import POOL_LABEL

SCHEDULED_JOBS = custom("scheduledjobs")
OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


class Problem(Exception):
    """Something that the person has to mend. The message says what, and how."""


class Cluster:
    kube: Kube

    def __init__(self, namespace: str | None, context: str | None) -> None:
        self.namespace, self.context = namespace or "", context

    async def sign_in(self) -> None:
        """Reads the kubeconfig, and does so again to renew credentials that have expired."""
        configuration = Configuration()
        paths = os.environ.get("KUBECONFIG") or "~/.kube/config"
        files = [file for each in paths.split(os.pathsep) if (file := Path(each).expanduser()).is_file()]
        if files := [file for file in files if file.stat().st_size]:
            namespace = await self._load(files, configuration)
        elif "KUBERNETES_SERVICE_HOST" in os.environ and OWN_NAMESPACE.exists():
            config.load_incluster_config(configuration)
            namespace = OWN_NAMESPACE.read_text().strip()
        else:
            raise Problem(f"there is no kubeconfig at {paths}: set KUBECONFIG, or source the env file of onbeat dev")
        await self.close()
        try:
            self.kube = Kube(configuration)
        except OSError as error:
            raise Problem(f"the certificates that the kubeconfig names can't be used: {error}") from None
        self.namespace = self.namespace or namespace

    async def close(self) -> None:
        if hasattr(self, "kube"):
            await self.kube.close()

    @property
    def on_loopback(self) -> bool:
        host = urlsplit(self.kube.configuration.host).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    async def objects(self, resource: Resource, query: Query | None = None) -> list[Object]:
        return list((await self.kube.list(resource.path(self.namespace), query or {}))["items"])

    async def job(self, name: str) -> Object | None:
        return await self.kube.get(SCHEDULED_JOBS.path(self.namespace, name))

    async def existing_job(self, name: str) -> Object:
        if found := await self.job(name):
            return found
        raise Problem(f"namespace {self.namespace} has no ScheduledJob {name}: see kubectl get sj, or use -n")

    async def executors(self) -> list[Object]:
        """The pods of all pools, those most likely to answer and to last first."""
        pods = await self.objects(PODS, {"labelSelector": POOL_LABEL})
        pods = [pod for pod in pods if any(each["name"] == "executor" for each in pod["spec"]["containers"])]
        return sorted(pods, key=lambda pod: ("deletionTimestamp" in pod["metadata"], not holds(pod, "Ready")))

    def explain(self, error: KubeError) -> str:
        match error.status:
            case 0:
                return f"{error}; check the cluster's address in your kubeconfig, or name another --context"
            case 401:
                return "the API server does not accept your credentials: sign in again, and try kubectl get pods"
            case 403:
                return f"{error}; ask for the edit role in that namespace"
            case 404 if not error.details:
                return "this cluster has no ScheduledJobs: install the onbeat chart, or name another --context"
        return str(error)

    async def _load(self, files: Sequence[Path], configuration: Configuration) -> str:
        paths = os.pathsep.join(map(str, files))
        # The library logs a credential plugin's failure and goes on without credentials.
        failures = _Failures()
        logger = logging.getLogger(config.kube_config.__name__)
        logger.addHandler(failures)
        try:
            # Of several files, kubectl obeys the first that names a context, and the library the last.
            named = (yaml.safe_load(file.read_bytes()).get("current-context") for file in files[:-1])
            context = self.context or next(filter(None, named), None)
            loader = await config.load_kube_config(paths, context, configuration, persist_config=False)
            self.context = loader.current_context["name"]  # so that signing in again can't change the cluster
        except (config.ConfigException, yaml.YAMLError, OSError, ValueError, TypeError, AttributeError) as error:
            raise Problem(f"the kubeconfig {paths} can't be used: {error}; see kubectl config get-contexts") from None
        finally:
            logger.removeHandler(failures)
        if failures.messages:
            raise Problem(f"the kubeconfig's credential plugin failed: {failures.messages[0]}; sign in again")
        return str(loader.current_context["context"].get("namespace") or "default")


class _Failures(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def condition(found: Object, kind: str) -> Object:
    """Empty if the object has no such condition."""
    return next((each for each in found.get("status", {}).get("conditions") or () if each["type"] == kind), {})


def holds(found: Object, kind: str) -> bool:
    return condition(found, kind).get("status") == "True"


def is_observed(found: Object) -> bool:
    """Whether the operator has handled the object's spec as it now is."""
    return bool(found.get("status", {}).get("observedGeneration") == found["metadata"]["generation"])
