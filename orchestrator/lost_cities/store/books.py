"""The one way to change tournaments, the ladder and their tallies: all of a change, or none."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from typing import TypeVar

from redis.asyncio import Redis
from redis.asyncio.client import Pipeline
from redis.exceptions import WatchError

_REVISION = "lc:books"  # counts the changes
_CLAIM = "lc:claim:"  # + a chore: the server that is doing it

_Result = TypeVar("_Result")

Writes = Pipeline


class Books:
    def __init__(self, redis: Redis) -> None:
        self._redis, self._turn = redis, asyncio.Lock()
        self._claimant = secrets.token_hex(8).encode()

    async def revise(self, change: Callable[[Writes], Awaitable[_Result]]) -> _Result:
        """Run `change`, which reads as it likes and queues its writes, until nobody interferes.

        It also runs again if Redis's reply is lost, so it must recognise its own work.
        """
        async with self._turn:
            while True:
                async with self._redis.pipeline() as writes:
                    await writes.watch(_REVISION)
                    writes.multi()  # type: ignore[no-untyped-call]
                    result = await change(writes)
                    try:
                        if len(writes):
                            writes.incr(_REVISION)
                            await writes.execute()
                    except WatchError:
                        continue
                    return result

    async def claim(self, chore: str, seconds: float) -> bool:
        """Whether this server should do the chore for now. It only saves doing work twice."""
        key, ms = _CLAIM + chore, round(1000 * seconds)
        holder = await self._redis.set(key, self._claimant, px=ms, nx=True, get=True)
        if holder == self._claimant:
            await self._redis.pexpire(key, ms)
        return holder in (None, self._claimant)
