"""What the tests' `python` jobs call."""

import asyncio
import sys


async def chatter(context):
    context.log("first line")
    await asyncio.sleep(3600)


async def exit_in_a_task(context):
    async def leave():
        sys.exit(3)

    await asyncio.create_task(leave())


async def interrupt_on_the_side(context):
    def interrupt():
        raise KeyboardInterrupt

    async def interrupt_later():
        interrupt()

    asyncio.get_running_loop().call_soon(interrupt)
    await asyncio.wait([asyncio.create_task(interrupt_later())])
