"""The `onbeat` command."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command

from onbeat import __version__

# Command name to "module:function". A module is imported only when its command runs, so that start-up stays short.
COMMANDS = {
    "dev": "dev:dev",
    "operator": "operator:operator",
    "runs": "runs:runs",
    "logs": "logs:logs",
    "run": "run:run",
    "backfill": "backfill:backfill",
    "cancel": "requests:cancel",
    "retry": "requests:retry",
    "dismiss": "requests:dismiss",
    "suspend": "suspend:suspend",
    "resume": "suspend:resume",
    "doctor": "doctor:doctor",
    "ui": "ui:ui",
    "executor": "executor:executor",
    "import": "migrate:import_jobs",
    "export": "migrate:export_jobs",
    "next": "next:next_slots",
    "validate": "validate:validate",
}


class LazyGroup(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: object, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module, function = COMMANDS[cmd_name].split(":")
        single = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
        single.command(cmd_name)(getattr(import_module(f"{__name__}.{module}"), function))
        return get_command(single)


app = typer.Typer(cls=LazyGroup, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"onbeat {__version__}")
        raise typer.Exit


@app.callback()
def root(
    ctx: typer.Context,
    namespace: Annotated[str | None, typer.Option("--namespace", "-n", hidden=True)] = None,
    context: Annotated[str | None, typer.Option("--context", hidden=True)] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Scheduled jobs on Kubernetes: every slot ran once, on time, or there is a record of why not."""
    # As with kubectl, these may also come before the command.
    given = {name: value for name, value in {"namespace": namespace, "context": context}.items() if value}
    ctx.default_map = {str(ctx.invoked_subcommand): given}


def main() -> None:
    # Under an ASCII locale, one accent in a job's output would otherwise end the command.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    atexit.register(gc.freeze)  # a last search of every library for garbage would take a tenth of a command's time
    app()
