"""A child process for long sums. In a thread, they would hold the referee up through the GIL."""

import asyncio
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar, TypeVarTuple

from lost_cities_engine.processes import end_with_parent

_Args = TypeVarTuple("_Args")
_Result = TypeVar("_Result")


class Backroom:
    """It starts when first needed, and ends with the server, however that ends."""

    def __init__(self, niceness: int = 0) -> None:
        self._niceness = niceness
        self._pool: ProcessPoolExecutor | None = None

    async def do(self, job: Callable[[*_Args], _Result], *args: *_Args) -> _Result:
        """The job must be safe to repeat: if the child is killed, a new one tries once more."""
        try:
            return await self._submit(job, *args)
        except BrokenProcessPool:
            self._pool = None
            return await self._submit(job, *args)

    def _submit(self, job: Callable[[*_Args], _Result], *args: *_Args) -> asyncio.Future[_Result]:
        if self._pool is None:
            # After a kill -9, multiprocessing tidies up and would say so in the JSON log.
            os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
            spawn = multiprocessing.get_context("spawn")  # a fork would hang in gRPC
            self._pool = ProcessPoolExecutor(1, spawn, _settle_in, (self._niceness,))
        return asyncio.get_running_loop().run_in_executor(self._pool, job, *args)


def _settle_in(niceness: int) -> None:
    os.nice(niceness)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    end_with_parent()
