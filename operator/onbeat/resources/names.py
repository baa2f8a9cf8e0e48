"""The names of onbeat's API, apart from the models, which are slow to import."""

GROUP = "onbeat.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"

POOL_LABEL = f"{GROUP}/pool"  # on a pool's executor pods

RUN_REQUESTED = f"{GROUP}/run-requested"
SUSPENDED_UNTIL = f"{GROUP}/suspended-until"
