"""The time that bots' clocks run on. It is shared through Redis, and stops in any outage."""

import asyncio
import json
import math
import secrets
import time
from collections import deque
from contextlib import suppress

from redis.asyncio import Redis
from redis.exceptions import RedisError

from lost_cities.store import keys
from lost_cities.store.connection import lua

TICK_SECONDS = 0.05
# Each move gets this much for nothing. It covers the ticks' grain and the trip through Redis.
TOLERANCE_MS = 300
_SLACK_MS = 100  # the most that time advances past any server's last tick
_OUTAGE_MS = 1_000  # a longer silence may have cost bots their connections,
_GRACE_MS = 4_000  # so time stands still for this long after it
_FORGET_MS = 15_000  # by now the bots of a dead or frozen server have moved to another
_SLOW_COMMIT_SECONDS = 0.15
_SETTINGS = json.dumps([_SLACK_MS, _OUTAGE_MS, _GRACE_MS, _FORGET_MS])


class ArenaTime:
    """A tick vouches for all that a move needs: our event loop, Redis, commits and news."""

    def __init__(self, redis: Redis) -> None:
        self.replica = secrets.token_hex(8)
        self.now = 0  # milliseconds, as of the last word from Redis
        self.committing_since = math.inf  # set by the committer, on the monotonic clock
        self.queueing_since: deque[float] = deque()  # the same, for each ruling that waits for room
        self._script = redis.register_script(lua("tick"))
        self._last_tick = -math.inf
        self._echo = asyncio.Event()  # each tick comes back with the news, before the next is sent
        self._holding = self._has_subscribed = False

    @property
    def healthy(self) -> bool:
        return time.monotonic() - self._last_tick < 2

    def observe(self, now: int) -> None:
        self.now = max(self.now, now)

    def hold(self) -> None:
        """Something failed that bots must recover from, so have the next tick stop the clocks."""
        self._holding = True

    def subscribed(self) -> None:
        if self._has_subscribed:
            self.hold()
        self._has_subscribed = True
        self._echo.set()

    def echoed(self) -> None:
        self._echo.set()

    async def tick(self, leaving: bool = False) -> None:
        what = "leave" if leaving else "hold" if self._holding else "stay"
        args = [self.replica, what, _SETTINGS, keys.REPLICA_CHANNEL + self.replica]
        self._holding = False
        self.now = await self._script([keys.CLOCK, keys.REPLICAS], args)
        self._last_tick = time.monotonic()

    async def run(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            await self._echo.wait()
            if time.monotonic() - self.committing_since > _SLOW_COMMIT_SECONDS:
                continue
            line = self.queueing_since
            if line and time.monotonic() - line[0] > _SLOW_COMMIT_SECONDS:
                self.hold()  # moves that came in time are waiting for us
            self._echo.clear()
            try:
                await self.tick()
            except RedisError:
                self.hold()
                self._echo.set()

    async def leave(self) -> None:
        with suppress(RedisError, TimeoutError):
            async with asyncio.timeout(1):
                await self.tick(leaving=True)
