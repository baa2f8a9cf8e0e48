"""Logs as JSON lines. Pass `extra={"job": …, "run": …}` to put those on the line."""

import logging
import os
import time

from pythonjsonlogger.orjson import OrjsonFormatter


def configure(**on_every_line: str) -> None:
    formatter = OrjsonFormatter(
        "{asctime}{levelname}{name}{message}",
        "%Y-%m-%dT%H:%M:%SZ",
        style="{",
        rename_fields={"asctime": "time", "levelname": "level", "name": "logger"},
        static_fields=on_every_line,
    )
    formatter.converter = time.gmtime
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    ours, level = logging.getLogger("onbeat"), os.environ.get("ONBEAT_LOG_LEVEL") or "info"
    try:
        ours.setLevel(level.strip().upper())
    except ValueError:  # not worth a pool whose executors can't start
        ours.setLevel(logging.INFO)
        ours.warning("ONBEAT_LOG_LEVEL: %r is unknown, so info applies: use debug, info, warning or error", level)
