"""The values of Secrets and ConfigMaps, read when needed."""

import asyncio
import base64
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from time import monotonic

from onbeat.actions import masking
from onbeat.actions.base import Failure, Host, Service
from onbeat.actions.output import storable
from onbeat.kube.client import REFUSAL_DOUBT, KubeError
from onbeat.kube.paths import CONFIG_MAPS, SECRETS
from onbeat.resources.actions import KeyRef, NamedValue
from onbeat.resources.values import expand

REFRESH_AFTER = 20  # seconds; read again, in the background
STALE_AFTER = 45  # seconds; used only if the API server is away
PATIENCE = 2  # seconds without an answer after which the API server counts as away
RETRY_AFTER = 1  # seconds
VERSIONS_MASKED = 100  # an attempt that is still going may print a value that has been rotated since


@dataclass
class _Copy:
    data: dict[str, bytes] | None = None
    read_at: float = 0
    reading: asyncio.Task[Failure | None] | None = None


class Secrets(Service):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._copies: dict[tuple[str, str], _Copy] = defaultdict(_Copy)
        self._away_until = 0.0
        self._versions: dict[tuple[str, str], deque[str]] = defaultdict(lambda: deque(maxlen=VERSIONS_MASKED))
        self._hidden: list[str] | None = []

    async def secret(self, ref: KeyRef) -> str:
        value = await self._value("Secret", ref)
        versions = self._versions[ref.name, ref.key]
        if value not in versions:
            versions.append(value)
            self._hidden = None
        return value

    async def resolve(self, named: Iterable[NamedValue] | None, values: Mapping[str, str]) -> list[tuple[str, str]]:
        """The names and values of an `env` or `headers` list."""
        pairs = []
        for each in named or ():
            if each.value_from and each.value_from.secret_key_ref:
                value = await self.secret(each.value_from.secret_key_ref)
            elif each.value_from and each.value_from.config_map_key_ref:
                value = await self._value("ConfigMap", each.value_from.config_map_key_ref)
            else:
                value = expand(each.value or "", values)
            pairs.append((each.name, value))
        return pairs

    @property
    def hidden(self) -> list[str]:
        if self._hidden is None:
            values = {value for versions in self._versions.values() for value in versions}
            self._hidden = list({spelling for value in values for spelling in masking.spellings(value)})
        return self._hidden

    def mask(self, text: str) -> str:
        """Output or a message, made fit for the store."""
        return storable(masking.mask(text, self.hidden))

    async def close(self) -> None:
        readings = [copy.reading for copy in self._copies.values() if copy.reading]
        for reading in readings:
            reading.cancel()
        await asyncio.gather(*readings, return_exceptions=True)

    async def _value(self, kind: str, ref: KeyRef) -> str:
        copy = self._copies[kind, ref.name]
        age = monotonic() - copy.read_at
        known = ref.key in (copy.data or ())
        if not known or age > REFRESH_AFTER:
            if copy.reading is None or copy.reading.done():
                copy.reading = asyncio.create_task(self._read(kind, ref.name, copy))
            reading = copy.reading
            if not known:
                await asyncio.wait([reading])
            elif age > STALE_AFTER and monotonic() > self._away_until:
                await asyncio.wait([reading], timeout=PATIENCE)
                if not reading.done():
                    self._away_until = monotonic() + STALE_AFTER
            if ref.key not in (copy.data or ()) and reading.done() and (failure := reading.result()):
                raise Failure(failure.reason, str(failure))
        if copy.data is None or ref.key not in copy.data:
            keys = ", ".join(sorted(copy.data or ())) or "none"
            raise Failure(f"{kind}NotFound", f"{kind} {ref.name} has no key {ref.key}; its keys are: {keys}")
        try:
            return copy.data[ref.key].decode("utf-8-sig")
        except UnicodeDecodeError:
            raise Failure(f"Invalid{kind}", f"key {ref.key} of {kind} {ref.name} is not UTF-8 text") from None

    async def _read(self, kind: str, name: str, copy: _Copy) -> Failure | None:
        resource, decode = (SECRETS, base64.b64decode) if kind == "Secret" else (CONFIG_MAPS, str.encode)
        refused_since = math.inf
        while True:
            try:
                found = await self.host.kube.request("GET", resource.path(self.host.namespace, name))
                break
            except KubeError as error:
                refused_since = min(refused_since, monotonic()) if error.status == 403 else math.inf
                if error.passing or 0 <= monotonic() - refused_since < REFUSAL_DOUBT:
                    self._away_until = monotonic() + STALE_AFTER
                    await asyncio.sleep(RETRY_AFTER)
                    continue
                copy.data = None
                if error.status == 404:
                    return Failure(
                        f"{kind}NotFound", f"{kind} {name} does not exist in {self.host.namespace}: create it"
                    )
                return Failure(f"{kind}Unreadable", f"cannot read {kind} {name}: {error}")
        copy.data = {key: decode(value or "") for key, value in found.get("data", {}).items()}
        copy.read_at = monotonic()
        self._away_until = 0
        return None
