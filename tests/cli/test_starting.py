"""A command loads only the libraries that it needs."""

import subprocess
import sys

import pytest

NEEDED_BY_FEW = {"holidays", "kopf", "kubernetes.client", "kubernetes.aio.client.api_client", "rich"}


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("command", "needed", "needless"),
    [
        (["next", "@daily"], "typer", {"onbeat.resources", "aiohttp", "psycopg", "yaml"}),
        (["runs"], "aiohttp", {"aiohttp.web", "psycopg"}),
        (["executor"], "psycopg", {"onbeat.web.client", "onbeat.web.dashboard"}),
    ],
)
def test_no_heavy_library_is_loaded_in_vain(command, needed, needless):
    log = python("-X", "importtime", "-m", "onbeat", *command).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert needed in loaded
    assert not loaded & (NEEDED_BY_FEW | needless)


def test_a_users_function_still_gets_the_whole_kubernetes_library():
    source = """
import asyncio, onbeat.kube.library, kubernetes
from kubernetes.aio import config
from kubernetes.aio.client import ApiClient

async def main():
    settings = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        "clusters": [{"name": "c", "cluster": {"server": "http://127.0.0.1"}}],
    }
    async with await config.new_client_from_config_dict(settings) as made:
        assert isinstance(made, ApiClient) and kubernetes.__version__ == kubernetes.aio.client.__version__

asyncio.run(main())
"""
    done = python("-c", source)
    assert done.returncode == 0, done.stderr
