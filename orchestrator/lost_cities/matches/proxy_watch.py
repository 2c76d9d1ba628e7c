"""Stops the clocks while the proxy is down, which otherwise looks like bots that have left."""

import asyncio
from http.client import HTTPException
from urllib.request import ProxyHandler, build_opener

import structlog

from lost_cities.store.arena_time import ArenaTime

log = structlog.get_logger()

# Together, no more than the tolerance that each move has.
_PAUSE_SECONDS = 0.1
_SLOW_SECONDS = 0.2
_GIVE_UP_SECONDS = 2


class ProxyWatch:
    def __init__(self, health_url: str, arena_time: ArenaTime) -> None:
        self._url, self._time = health_url, arena_time
        self._open = build_opener(ProxyHandler({})).open  # directly, whatever http_proxy says

    async def run(self) -> None:
        reported = None
        while True:
            asking = asyncio.create_task(asyncio.to_thread(self._fault))
            while not (await asyncio.wait([asking], timeout=_SLOW_SECONDS))[0]:
                self._time.hold()
            if fault := asking.result():
                self._time.hold()
            if fault and not reported:
                log.warning("the proxy is down, so the clocks are held", cause=fault)
            elif reported and not fault:
                log.info("the proxy is up")
            reported = fault
            await asyncio.sleep(_PAUSE_SECONDS)

    def _fault(self) -> str | None:
        try:
            self._open(self._url, timeout=_GIVE_UP_SECONDS).close()
        except (OSError, HTTPException) as error:
            return repr(error)
        return None
