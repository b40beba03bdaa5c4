"""Keeping slow work off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

# Few, since each busy thread takes turns with the screen for the interpreter. Searches and
# imports use asyncio's own pool, so that they cannot hold up storing and gating.
_POOL = ThreadPoolExecutor(4, thread_name_prefix="shannon-agent")


async def in_thread(
    job: Callable[Arguments, Value], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Value:
    """As `asyncio.to_thread`, but an interrupt waits for the job, so no write is left racing."""
    future = asyncio.get_running_loop().run_in_executor(_POOL, partial(job, *args, **kwargs))
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        while not future.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([future])
        future.exception()  # Marks it as seen: the interrupt is what the caller hears of.
        raise
