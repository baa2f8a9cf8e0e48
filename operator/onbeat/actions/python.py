"""The `python` action."""

import asyncio
import inspect
import sys
import threading
from collections import defaultdict
from concurrent.futures import Future
from dataclasses import dataclass, field
from time import monotonic

from onbeat.actions.base import Action, Attempt, Failure, Host, Outcome, Service
from onbeat.actions.context import Context
from onbeat.actions.functions import Function, NotLoaded, explain, load
from onbeat.actions.processes import Processes
from onbeat.actions.results import parse_result, result_of
from onbeat.resources.values import expand, references
from onbeat.resources.work import WorkSpec

NO_RESULT = Outcome("Succeeded")


@dataclass
class _Target:
    """What is known of a function. Jobs that name the same one share it."""

    on_loop: Function | None = None
    plain: bool = False
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    loading: asyncio.Future[Function] | None = None
    failure: Failure | None = None
    failed_at: float = 0


class Targets(Service):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.by_name: dict[str, _Target] = defaultdict(_Target)


class PythonAction(Action):
    def __init__(self, spec: WorkSpec, host: Host) -> None:
        super().__init__(spec, host)
        assert spec.python
        self.name = spec.python.function
        self.kwargs = spec.python.kwargs or {}
        self.needs_values = any(references(self.kwargs))
        self.target = host.service(Targets).by_name[self.name]

    @property
    def starts_slowly(self) -> bool:
        return self.target.on_loop is None

    async def run(self, attempt: Attempt) -> Outcome:
        function = self.target.on_loop or await self._find(attempt)
        # Always a copy, so that a function that changes its arguments does not change the next attempt's.
        kwargs = self.kwargs and expand(self.kwargs, attempt.values() if self.needs_values else {})
        if function is None:
            return Outcome("Succeeded", result=parse_result(await self._in_child(attempt, kwargs=kwargs), self.host))
        attempt.begun = True
        try:
            value = await function(Context(attempt.values, attempt.output.write), **kwargs)
        except BaseException as error:
            # SystemExit would end the executor, and a CancelledError of the function's own would pass for a stop.
            task = asyncio.current_task()
            if attempt.stop or (isinstance(error, asyncio.CancelledError) and task and task.cancelling()):
                raise asyncio.CancelledError from None
            raise Failure(*explain(error, attempt.output.write)) from None
        return NO_RESULT if value is None else Outcome("Succeeded", result=result_of(value, self.host))

    async def _find(self, attempt: Attempt) -> Function | None:
        """The function if it is async, or None if it is plain."""
        target, began = self.target, monotonic()
        if target.plain:
            return None
        async with target.lock:
            if target.failure and target.failed_at > began:
                raise Failure(target.failure.reason, str(target.failure))
            try:
                if not (target.on_loop or target.plain):
                    await self._import(attempt)
            except Failure as failure:
                target.failure, target.failed_at, target.loading = failure, monotonic(), None
                raise
        return target.on_loop

    async def _import(self, attempt: Attempt) -> None:
        target = self.target
        if target.loading is None:
            # In a child first, where an import that exits, crashes or never ends harms nothing else.
            if self.name.partition(":")[0] not in sys.modules and await self._in_child(attempt) == "plain":
                target.plain = True
                return
            target.loading = _load_in_thread(self.name)
        function = await asyncio.shield(target.loading)
        if inspect.iscoroutinefunction(function):
            target.on_loop = function
        else:
            target.plain = True

    async def _in_child(self, attempt: Attempt, **call: object) -> str:
        ending = await self.host.service(Processes).run(attempt, {"function": self.name, **call})
        if ending.answer is None:
            raise Failure("Exited", f"the process of {self.name} {ending} before it returned")
        return ending.answer


def _load_in_thread(name: str) -> asyncio.Future[Function]:
    """A slow import must hold up neither the loop nor the executor's exit."""
    loaded: Future[Function] = Future()

    def work() -> None:
        try:
            loaded.set_result(load(name))
        except NotLoaded as error:
            loaded.set_exception(Failure(*error.args))

    threading.Thread(target=work, name=f"import {name}", daemon=True).start()
    return asyncio.wrap_future(loaded)
