"""The `exec` action."""

from onbeat.actions.base import Action, Attempt, Failure, Outcome
from onbeat.actions.processes import Processes
from onbeat.actions.results import parse_result
from onbeat.actions.secrets import Secrets
from onbeat.resources.values import expand


class ExecAction(Action):
    @property
    def starts_slowly(self) -> bool:
        return True

    async def run(self, attempt: Attempt) -> Outcome:
        assert self.spec.exec
        values = attempt.values()
        env = await self.host.service(Secrets).resolve(self.spec.exec.env, values)
        command = expand(self.spec.exec.command, values)
        ending = await self.host.service(Processes).run(attempt, {"command": command}, dict(env))
        if ending.code != 0:
            raise Failure("ExitCode" if ending.code > 0 else "Killed", f"the command {ending}")
        return Outcome("Succeeded", result=parse_result(ending.answer or "", self.host))
