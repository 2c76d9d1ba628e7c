"""Time limits for bots that run in this process.

Python cannot be sure to stop a call, so bots run on a thread that can be left behind.
"""

import ctypes
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import Generic, TypeVar

from lost_cities_engine.arena.faults import BotError, place

Call = TypeVar("Call")
_LONGEST_TICK = 0.1


class Abandoned(SystemExit):
    """Raised in a thread that has been left behind, to end it quietly."""


def abandon(thread: threading.Thread) -> None:
    """Ask the thread to end. It may ignore that, or be blocked for ever."""
    if thread.is_alive():
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Abandoned)
        )


class Watchdog(Generic[Call]):
    """Runs `work`, and starts it anew whenever one of its calls to a bot takes too long.

    `work` gets a list. It appends a new object before each call and pops it afterwards; if the
    list is empty by then, it has been replaced and must touch nothing more.
    """

    def __init__(
        self,
        seconds: float,
        work: Callable[[list[Call]], None],
        on_late: Callable[[Call, BotError], None],
    ) -> None:
        self._seconds, self._work, self._on_late = seconds, work, on_late
        self._start_thread()

    def run(self) -> None:
        while True:
            done: Future[None] = Future()
            self._jobs.put(done)
            late = self._wait(done)
            if late is None:
                return done.result()
            frame = sys._current_frames().get(self._thread.ident or 0)
            where = place(traceback.extract_stack(frame)) if frame else ""
            self.close()
            self._on_late(late, BotError.late(self._seconds, where))
            self._start_thread()

    def close(self) -> None:
        self._calls.clear()
        abandon(self._thread)
        self._jobs.put(None)

    def _wait(self, done: Future[None]) -> Call | None:
        # Counting ticks, not reading a clock, spares a bot the time that the process was stopped.
        tick = min(self._seconds / 4, _LONGEST_TICK)
        watched, waited = None, 0.0
        while not wait([done], tick).done:
            call = next(iter(self._calls), None)
            watched, waited = call, waited + tick if call is watched else 0.0
            if call is not None and waited >= self._seconds:
                with suppress(ValueError):  # it answered at the last moment
                    self._calls.remove(call)
                    return call
        return None

    def _start_thread(self) -> None:
        self._calls: list[Call] = []
        self._jobs: SimpleQueue[Future[None] | None] = SimpleQueue()
        self._thread = threading.Thread(
            target=self._serve, args=(self._jobs, self._calls), name="bots", daemon=True
        )
        self._thread.start()

    def _serve(self, jobs: SimpleQueue[Future[None] | None], calls: list[Call]) -> None:
        with suppress(Abandoned):
            while done := jobs.get():
                try:
                    self._work(calls)
                except BaseException as error:
                    done.set_exception(error)
                else:
                    done.set_result(None)
