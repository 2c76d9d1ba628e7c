"""The time that bots' clocks run on. It is shared through Redis, and stops in any outage."""

import asyncio
import json
import secrets
import time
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
_SETTINGS = json.dumps([_SLACK_MS, _OUTAGE_MS, _GRACE_MS, _FORGET_MS])


class ArenaTime:
    def __init__(self, redis: Redis) -> None:
        self.replica = secrets.token_hex(8)
        self.now = 0  # milliseconds, as of the last word from Redis
        self._script = redis.register_script(lua("tick"))
        self._last_tick = -float("inf")

    @property
    def healthy(self) -> bool:
        """Whether Redis has taken a write from us lately."""
        return time.monotonic() - self._last_tick < 2

    def observe(self, now: int) -> None:
        self.now = max(self.now, now)

    async def tick(self, what: str = "stay") -> None:
        args = [self.replica, what, _SETTINGS]
        self.now = await self._script([keys.CLOCK, keys.REPLICAS], args)
        self._last_tick = time.monotonic()

    async def run(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            with suppress(RedisError):
                await self.tick()

    async def leave(self) -> None:
        with suppress(RedisError, TimeoutError):
            await asyncio.wait_for(self.tick("leave"), 1)
