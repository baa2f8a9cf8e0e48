"""The Kubernetes objects that make up a pool."""

import base64
import math
from typing import Any

from onbeat.controller.settings import Settings
from onbeat.controller.tracked import Sighting
from onbeat.kube.client import Object
from onbeat.kube.paths import DEPLOYMENTS, SECRETS, Resource
from onbeat.resources.names import API_VERSION, GROUP, POOL_LABEL
from onbeat.resources.pool import ExecutorPoolSpec
from onbeat.schedule.duration import format_duration

CREDENTIALS_NOTE = f"{GROUP}/credentials"

SERVICE_ACCOUNTS = Resource("v1", "serviceaccounts")
ROLE_BINDINGS = Resource("rbac.authorization.k8s.io/v1", "rolebindings")
BUDGETS = Resource("policy/v1", "poddisruptionbudgets")
NETWORK_POLICIES = Resource("networking.k8s.io/v1", "networkpolicies")

PORT = 8080
USER = 65532
# Time to stop the attempts that outlast the drain, and to record that.
GRACE_BEYOND_DRAIN = 30
# How the entries of a list are told apart, where it is not by name.
MERGE_KEYS = {"volumeMounts": "mountPath", "topologySpreadConstraints": "topologyKey"}
# Merging two of these would give one with two sources.
REPLACED_WHOLE = ("env", "volumes")


def object_name(pool: str) -> str:
    return f"onbeat-pool-{pool}"


def overlay(base: Any, over: Any, field: str = "") -> Any:
    """`over` laid on `base`. Mappings merge, null removes a field, and lists of named things merge by name."""
    if isinstance(base, dict) and isinstance(over, dict):
        merged = base | {name: overlay(base.get(name), value, name) for name, value in over.items()}
        return {name: value for name, value in merged.items() if value is not None}
    key = MERGE_KEYS.get(field, "name")
    both = [*base, *over] if isinstance(base, list) and isinstance(over, list) else []
    if both and all(isinstance(each, dict) and isinstance(each.get(key), str) for each in both):
        entries: Object = {}
        for each in both:
            entries[each[key]] = each if field in REPLACED_WHOLE else overlay(entries.get(each[key]), each)
        return list(entries.values())
    return over


def workload(
    settings: Settings, pool: Sighting, spec: ExecutorPoolSpec, uri: str, fingerprint: str
) -> dict[Resource, Object]:
    """In the order in which to make them. `fingerprint` stands for `uri`, so that a change of it rolls the pods."""
    name, selector = object_name(pool.name), {"matchLabels": {POOL_LABEL: pool.name}}
    template = _pod_template(settings, pool.name, spec)
    for layer in (settings.executor_defaults.pod_template, spec.pod_template or {}):
        template = overlay(template, layer)
    fixed = {"labels": {POOL_LABEL: pool.name}, "annotations": {CREDENTIALS_NOTE: fingerprint}}
    template = overlay(template, {"metadata": fixed})
    pod_spec = template.get("spec")
    account = pod_spec.get("serviceAccountName", "default") if isinstance(pod_spec, dict) else name
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": settings.executor_role}

    objects: dict[Resource, Object] = {
        SECRETS: {"data": {"uri": base64.b64encode(uri.encode()).decode()}},
        SERVICE_ACCOUNTS: {},
        ROLE_BINDINGS: {
            "roleRef": role,
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": pool.namespace}],
        },
        NETWORK_POLICIES: {
            "spec": {
                "podSelector": selector,
                "policyTypes": ["Ingress", "Egress"],
                "ingress": [{"ports": [{"port": PORT}]}],
                "egress": [{}],  # a policy can't name the API server, or a store outside the cluster
            }
        },
        DEPLOYMENTS: {
            "spec": {
                "replicas": settings.executor_defaults.replicas if spec.replicas is None else spec.replicas,
                "selector": selector,
                "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 0, "maxSurge": "25%"}},
                "revisionHistoryLimit": 2,
                "template": template,
            }
        },
        BUDGETS: {"spec": {"selector": selector, "maxUnavailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow"}},
    }
    if not settings.network_policy:
        del objects[NETWORK_POLICIES]
    owner = {"apiVersion": API_VERSION, "kind": pool.kind.name, "name": pool.name, "uid": pool.uid, "controller": True}
    metadata = {"name": name, "labels": _labels(pool.name), "ownerReferences": [owner]}
    return {resource: body | {"metadata": metadata} for resource, body in objects.items()}


def _labels(pool: str) -> dict[str, str]:
    return {POOL_LABEL: pool, "app.kubernetes.io/name": "onbeat", "app.kubernetes.io/component": "executor"}


def _pod_template(settings: Settings, pool: str, spec: ExecutorPoolSpec) -> Object:
    spread = {"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway"}
    return {
        "metadata": {"labels": _labels(pool), "annotations": {"kubectl.kubernetes.io/default-container": "executor"}},
        "spec": {
            "serviceAccountName": object_name(pool),
            "enableServiceLinks": False,
            "terminationGracePeriodSeconds": math.ceil(spec.drain_timeout.total_seconds()) + GRACE_BEYOND_DRAIN,
            "imagePullSecrets": [{"name": name} for name in settings.image_pull_secrets],
            "securityContext": {
                "runAsNonRoot": True,
                "runAsUser": USER,
                "runAsGroup": USER,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "topologySpreadConstraints": [spread | {"labelSelector": {"matchLabels": {POOL_LABEL: pool}}}],
            "containers": [_container(settings, pool, spec)],
            "volumes": [{"name": "tmp", "emptyDir": {}}],
        },
    }


def _container(settings: Settings, pool: str, spec: ExecutorPoolSpec) -> Object:
    def probe(path: str, **timing: int) -> Object:
        return {"httpGet": {"path": path, "port": "metrics"}, "timeoutSeconds": 5, **timing}

    values = {
        "ONBEAT_POOL": pool,
        "ONBEAT_MEMBER": settings.member,
        "ONBEAT_STORE_CA": settings.store_ca,
        "ONBEAT_MAX_CONCURRENT_RUNS": str(spec.max_concurrent_runs),
        "ONBEAT_DRAIN_TIMEOUT": format_duration(spec.drain_timeout),
    }
    fields = {"ONBEAT_NAMESPACE": "namespace", "ONBEAT_POD_NAME": "name", "ONBEAT_POD_UID": "uid"}
    return {
        "name": "executor",
        "image": settings.image,
        "imagePullPolicy": settings.image_pull_policy,
        "command": ["onbeat", "executor"],
        "env": [
            {"name": "ONBEAT_STORE_URI", "valueFrom": {"secretKeyRef": {"name": object_name(pool), "key": "uri"}}},
            *(
                {"name": name, "valueFrom": {"fieldRef": {"fieldPath": f"metadata.{of}"}}}
                for name, of in fields.items()
            ),
            *({"name": name, "value": value.replace("$", "$$")} for name, value in values.items() if value),
        ],
        "ports": [{"name": "metrics", "containerPort": PORT}],
        "startupProbe": probe("/healthz", periodSeconds=1, failureThreshold=180),
        "livenessProbe": probe("/healthz", periodSeconds=10, failureThreshold=6),
        "readinessProbe": probe("/readyz", periodSeconds=5),
        # A quota on limits.cpu refuses a pod that has none.
        "resources": {"requests": {"cpu": "50m", "memory": "128Mi"}, "limits": {"cpu": "1", "memory": "512Mi"}},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
    }
