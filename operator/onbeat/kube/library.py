"""The parts of the `kubernetes` library that onbeat uses.

Its packages import all of their parts, among them the blocking client and the typed calls, which would cost each
executor megabytes and each command much of its time. Here a package runs its own imports only when something wants more
of it than a module, as a user's function may.
"""

import sys
from functools import partial
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any

__all__ = ["Configuration", "RESTClientObject", "config"]


def _defer(name: str) -> Any:
    spec: Any = find_spec(name)
    sys.modules[name] = package = module_from_spec(spec)
    vars(package)["__getattr__"] = partial(_part, package)
    return package


def _part(package: Any, name: str) -> object:
    if find_spec(f"{package.__name__}.{name}"):
        return import_module(f"{package.__name__}.{name}")
    del package.__getattr__
    package.__loader__.exec_module(package)
    return getattr(package, name)


if "kubernetes" not in sys.modules:
    _root = _defer("kubernetes")
    _root.aio = _defer("kubernetes.aio")
    _root.aio.client = _client = _defer("kubernetes.aio.client")
    # `config` imports these two names. ApiClient brings pydantic, and serves only calls that onbeat never makes.
    _client.Configuration = _client.configuration.Configuration
    _client.ApiClient = lambda **options: _client.api_client.ApiClient(**options)
    import_module("kubernetes.aio.config")
    del _client.ApiClient

from kubernetes.aio import config  # noqa: E402
from kubernetes.aio.client import Configuration  # noqa: E402
from kubernetes.aio.client.rest import RESTClientObject  # noqa: E402
