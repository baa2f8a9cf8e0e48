"""Functions as users write them. No test imports this module: the action has to."""

import asyncio
import os
import sys
import time

seen = []


def plain(context, **kwargs):
    print("printed")
    context.log("logged", 1)
    return {"item": context.item, "kwargs": kwargs, "pid": os.getpid(), "year": context.scheduled_time.year}


async def on_loop(context, **kwargs):
    context.log("logged", 1)
    return {"item": context.item, "kwargs": kwargs, "pid": os.getpid(), "year": context.scheduled_time.year}


def misbehave(context, how):
    if how == "raise":
        raise KeyError("missing")
    if how == "exit":
        sys.exit(0)
    if how == "die":
        os._exit(0)
    if how == "interrupt":
        raise KeyboardInterrupt
    if how == "close":
        raise GeneratorExit
    if how == "cancel":
        raise asyncio.CancelledError
    return {"set": {1}, "nan": float("nan"), "huge": "x" * 10**7, "nul": ["a\0b\ud800"]}[how]


async def misbehave_async(context, how):
    return misbehave(context, how)


def follow(context):
    return [context.previous_result, context.upstream.result, context.upstream.phase, context.previous_time]


def environment(context):
    return dict(os.environ)


def remember(context):
    seen.append(context.item)
    os.environ[f"SEEN_{context.item}"] = "yes"
    return [os.getppid(), seen, [name for name in os.environ if name.startswith("SEEN_")]]


def forever(context):
    try:
        print(os.getpid())
        time.sleep(600)
    finally:
        print("cleaned up")


async def forever_async(context):
    try:
        context.log("started")
        await asyncio.sleep(600)
    finally:
        await asyncio.sleep(0.05)
        context.log("cleaned up")
