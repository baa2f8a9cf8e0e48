"""Requests and watches, in plain dicts: the typed calls refuse valid templates and are slow to import."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Callable, Mapping
from types import MappingProxyType
from typing import Any, Self
from urllib.parse import urlencode
from urllib.request import getproxies

import aiohttp
import orjson

from onbeat.kube.library import Configuration, RESTClientObject, config

log = logging.getLogger(__name__)

Object = dict[str, Any]
Query = Mapping[str, str | int]

NO_QUERY: Query = MappingProxyType({})

MERGE_PATCH = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"

REQUEST_TIMEOUT = aiohttp.ClientTimeout(total=30, connect=10)
WATCH_SECONDS = 120
WATCH_TIMEOUT = aiohttp.ClientTimeout(total=WATCH_SECONDS + 10, connect=10)
THROTTLE_RETRIES = 5
REFUSAL_DOUBT = 10  # seconds; an API server that has just started refuses everyone until it has read the roles


class KubeError(Exception):
    """The API server refused a request or, with `status` 0, gave no answer."""

    def __init__(self, status: int, message: str, details: Object | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.details = details or {}

    @property
    def passing(self) -> bool:
        """Whether the same request may well succeed later."""
        return self.status in (0, 401, 408, 429) or self.status >= 500

    @property
    def lacks_role(self) -> bool:
        """As against a refusal by a quota or an admission policy, which has the same status."""
        return self.status == 403 and ' resource "' in str(self)


class Kube:
    def __init__(self, configuration: Configuration) -> None:
        self.configuration = configuration
        # Trusting the environment costs two thread switches a request, and matters only if it names a proxy.
        configuration.client_session_kwargs = {"trust_env": "https" in getproxies()}
        self._rest = RESTClientObject(configuration)

    @classmethod
    async def connect(cls, kubeconfig: str | None = None) -> Self:
        """With the given kubeconfig, else the one that KUBECONFIG names, else the pod's service account."""
        configuration = Configuration()
        if path := kubeconfig or os.environ.get("KUBECONFIG"):
            await config.load_kube_config(path, client_configuration=configuration, persist_config=False)
        else:
            config.load_incluster_config(configuration)
        return cls(configuration)

    async def close(self) -> None:
        await self._rest.close()

    async def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Query = NO_QUERY,
        content_type: str = "application/json",
    ) -> Object:
        """Raises KubeError."""
        reply: Object = orjson.loads(await self.read(method, path, body, query=query, content_type=content_type))
        return reply

    async def read(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Query = NO_QUERY,
        content_type: str = "application/json",
    ) -> bytes:
        async with await self.open(method, path, body, query=query, content_type=content_type) as response:
            try:
                return await response.read()
            except (aiohttp.ClientError, OSError) as error:
                raise _unanswered(error) from error

    async def open(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Query = NO_QUERY,
        content_type: str = "application/json",
        timeout: aiohttp.ClientTimeout = REQUEST_TIMEOUT,
    ) -> aiohttp.ClientResponse:
        """A successful response whose body is still to be read. Waits out throttling."""
        url = f"{self.configuration.host}{path}?{urlencode(query)}"
        throttled = 0
        while True:
            headers = {"Content-Type": content_type, "User-Agent": "onbeat"}
            if token := await self.configuration.get_api_key_with_prefix("BearerToken"):
                headers["Authorization"] = token.strip()
            try:
                reply = await self._rest.request(method, url, headers, body, _request_timeout=timeout)
                response: aiohttp.ClientResponse = reply.response
                if response.ok:
                    return response
                refusal = await response.read()
            except (aiohttp.ClientError, OSError) as error:
                raise _unanswered(error) from error
            throttled += 1
            if response.status != 429 or throttled > THROTTLE_RETRIES:
                is_status = response.content_type == "application/json"
                status: Object = orjson.loads(refusal) if is_status else {"message": response.reason}
                raise KubeError(response.status, status.get("message", ""), status.get("details"))
            await asyncio.sleep(throttled)

    async def get(self, path: str) -> Object | None:
        """None if there is no such object."""
        try:
            return await self.request("GET", path)
        except KubeError as error:
            if error.status == 404:
                return None
            raise

    async def delete(self, path: str, **options: object) -> None:
        """Deletes the object, if it exists, and what it owns."""
        try:
            await self.request("DELETE", path, {"propagationPolicy": "Background"} | options)
        except KubeError as error:
            if error.status != 404:
                raise

    async def list(self, path: str, query: Query = NO_QUERY) -> Object:
        """A complete List object, read in pages."""
        listed = page = await self.request("GET", path, query={**query, "limit": 500})
        while token := page["metadata"].get("continue"):
            page = await self.request("GET", path, query={**query, "limit": 500, "continue": token})
            listed["items"] += page["items"]
        return listed

    async def follow(
        self, path: str, query: Query = NO_QUERY, on_error: Callable[[KubeError], None] | None = None
    ) -> AsyncIterator[tuple[str, Object]]:
        """Yields ("LISTED", the List), then (ADDED, MODIFIED or DELETED, the object) for each change, for ever.

        It lists again after any break in the watch, so whoever misses an object in a List knows that it is gone.
        """
        failures, watching = 0, {"watch": "true", "allowWatchBookmarks": "true", "timeoutSeconds": str(WATCH_SECONDS)}
        while True:
            try:
                listed = await self.list(path, query)
                yield "LISTED", listed
                version = listed["metadata"]["resourceVersion"]
                while True:
                    since = {**query, **watching, "resourceVersion": version}
                    async with await self.open("GET", path, query=since, timeout=WATCH_TIMEOUT) as response:
                        failures = 0  # not after the List: a role may allow that and refuse the watch
                        async for change, changed in _changes(response):
                            version = changed["metadata"]["resourceVersion"]
                            if change != "BOOKMARK":
                                yield change, changed
            except KubeError as error:
                if error.status != 410:  # the version is too old, which is routine
                    if failures == 0:
                        log.warning("cannot watch %s: %s", path, error)
                    elif on_error:  # a watch that breaks once, as behind a proxy, is no trouble
                        on_error(error)
                failures += 1
                await asyncio.sleep(min(0.25 * failures, 3))


async def _changes(watch: aiohttp.ClientResponse) -> AsyncIterator[tuple[str, Object]]:
    try:
        async for line in watch.content:
            event = orjson.loads(line)
            if event["type"] == "ERROR":
                raise KubeError(event["object"].get("code", 0), event["object"].get("message", ""))
            yield event["type"], event["object"]
    except (aiohttp.ClientError, OSError, orjson.JSONDecodeError) as error:
        raise _unanswered(error) from error


def _unanswered(error: Exception) -> KubeError:
    return KubeError(0, f"the API server does not answer: {str(error) or type(error).__name__}")
