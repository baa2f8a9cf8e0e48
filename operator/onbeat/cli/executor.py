"""`onbeat executor`: what a pool's pods run."""

import logging
import os

import typer


def executor() -> None:
    """Run an executor. The operator's pods do this, with settings in their environment."""
    # aiohttp keeps only its few hooks in frozen lists, whose compiled form loads a megabyte of C++ runtime.
    os.environ["FROZENLIST_NO_EXTENSIONS"] = "1"
    from onbeat import logs
    from onbeat.executor.service import serve
    from onbeat.executor.settings import Settings
    from onbeat.store.errors import Unusable

    try:
        settings = Settings.from_environment()
    except KeyError as missing:
        typer.echo(
            f"{missing.args[0]} is not set: the operator starts executors. To try onbeat, run `onbeat dev`.", err=True
        )
        raise typer.Exit(2) from None
    logs.configure(namespace=settings.me.namespace, pool=settings.me.pool)
    try:
        serve(settings)
    except Unusable as error:
        logging.getLogger(__name__).error("%s", error)
        settings.termination_log.write_text(str(error))
        raise typer.Exit(1) from None
