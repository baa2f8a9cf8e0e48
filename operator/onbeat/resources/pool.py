"""The spec of an ExecutorPool."""

from onbeat.resources.base import Duration, Model, Opaque, field


class ExecutorPoolSpec(Model):
    replicas: int | None = field(
        "How many executor pods run. By default the chart's executorDefaults.replicas, which is 2. "
        "An autoscaler needs it set.",
        ge=0,
        le=100,
    )
    max_concurrent_runs: int = field("How many attempts one executor runs at once.", 256, ge=1, le=10_000)
    drain_timeout: Duration = field("How long a stopping executor waits for its attempts to end.", "1h")
    pod_template: Opaque | None = field(
        "A pod template that is laid over the defaults. Lists of named things merge by name; "
        "the container is named executor."
    )
