"""The event loop of an async bot. Only a match with such a bot imports this."""

import asyncio
import threading
from collections.abc import Awaitable, Sequence
from concurrent.futures import wait
from contextlib import suppress

from lost_cities_engine.arena.faults import BotError
from lost_cities_engine.arena.watchdog import Abandoned, abandon

_SECONDS_TO_CANCEL = 1.0


class Awaiter:
    """One loop for a whole match, so that a bot can keep connections open."""

    def __init__(self) -> None:
        self._start_loop()

    def gather(
        self, awaitables: Sequence[Awaitable[object]], seconds: float | None
    ) -> list[object]:
        """Await all at once. One that raises or is late gives a BotError in place of its value."""
        futures = [asyncio.run_coroutine_threadsafe(_answer(a), self._loop) for a in awaitables]
        late = wait(futures, seconds).not_done
        for future in late:
            future.cancel()
        if late and not self._responds():
            abandon(self._thread)
            self.close()
            self._start_loop()
        return [BotError.late(seconds or 0) if f in late else f.result() for f in futures]

    def close(self) -> None:
        with suppress(RuntimeError):  # the loop has ended already
            self._loop.call_soon_threadsafe(self._stop.set)

    def _responds(self) -> bool:
        alive = threading.Event()
        self._loop.call_soon_threadsafe(alive.set)
        return alive.wait(_SECONDS_TO_CANCEL)

    def _start_loop(self) -> None:
        loop, stop = self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()

        def serve() -> None:
            with suppress(Abandoned), asyncio.Runner(loop_factory=lambda: loop) as runner:
                runner.run(stop.wait())

        self._thread = threading.Thread(target=serve, name="async bots", daemon=True)
        self._thread.start()


async def _answer(awaitable: Awaitable[object]) -> object:
    try:
        return await awaitable
    except BaseException as error:  # a bot's sys.exit must not end the loop
        return BotError.of(error)
