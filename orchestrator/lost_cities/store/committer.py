"""The one writer of games: a batch is in flight while the next one gathers."""

import asyncio
import hashlib
import math
import time
from collections.abc import Callable
from typing import NamedTuple

import hiredis
from redis.asyncio import Redis
from redis.exceptions import ConnectionError, NoScriptError

from lost_cities.store import keys
from lost_cities.store.arena_time import TOLERANCE_MS, ArenaTime
from lost_cities.store.connection import TIMEOUT_SECONDS, lua
from lost_cities.store.model import Game

_BATCH_BYTES = 2**20  # keeps one script call well under a tick
_RETRY_SECONDS = 2
# A trip to Redis costs as much as a call. When several callers are at work, let more of them join
# the next one; a lone caller, or a long queue, never waits.
_CROWD, _FULL_HOUSE, _GATHER_SECONDS = 3, 32, 0.001


class _Request(NamedTuple):
    games: list[Game]
    writes: bytes
    done: asyncio.Future[bytes]


class Committer:
    """`on_stored` runs even if the caller was cancelled, since its write lands all the same.

    `on_doubt` runs when writes may or may not have landed.
    """

    def __init__(
        self,
        redis: Redis,
        arena_time: ArenaTime,
        on_stored: Callable[[list[Game]], None],
        on_doubt: Callable[[], None],
    ) -> None:
        self._time, self._on_stored, self._on_doubt = arena_time, on_stored, on_doubt
        # A connection of our own: the pool and its timers would double the cost of a commit.
        self._connection = redis.connection_pool.make_connection()  # type: ignore[no-untyped-call]
        self._connection.socket_timeout = None
        self._script = lua("commit")
        self._sha = hashlib.sha1(self._script.encode()).hexdigest()
        self._channel = keys.REPLICA_CHANNEL + arena_time.replica
        self._waiting: list[_Request] = []
        self._waiting_bytes = 0
        self._wake, self._drained = asyncio.Event(), asyncio.Event()
        self._turnstile = asyncio.Lock()

    @property
    def crowded(self) -> bool:
        return self._waiting_bytes >= _BATCH_BYTES or bool(self._time.queueing_since)

    async def room(self) -> None:
        """Wait in line until a write made now would go in the next batch.

        The script refuses a write that is stale by the time that it runs. Behind a long queue all
        would be, and so would their retries, for ever.
        """
        line = self._time.queueing_since
        line.append(joined := time.monotonic())
        try:
            async with self._turnstile:
                while self._waiting_bytes >= _BATCH_BYTES:
                    self._drained.clear()
                    await self._drained.wait()
        finally:
            line.remove(joined)

    def submit(self, games: list[Game], writes: bytes) -> asyncio.Future[bytes]:
        """The future gives b"1" for each write that was stored, and b"0" for each other."""
        done: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Request(games, writes, done))
        self._waiting_bytes += len(writes)
        self._wake.set()
        return done

    async def run(self) -> None:
        try:
            while True:
                while self._waiting:
                    await self._commit(batch := self._next_batch())
                    if len(batch) >= _CROWD and len(self._waiting) < _FULL_HOUSE:
                        await asyncio.sleep(_GATHER_SECONDS)
                self._wake.clear()
                await self._wake.wait()
        finally:
            await self._connection.disconnect(nowait=True)

    def _next_batch(self) -> list[_Request]:
        count = size = 0
        while count < len(self._waiting) and size < _BATCH_BYTES:
            size += len(self._waiting[count].writes)
            count += 1
        batch, self._waiting = self._waiting[:count], self._waiting[count:]
        self._waiting_bytes -= size
        self._drained.set()
        return batch

    async def _commit(self, batch: list[_Request]) -> None:
        self._time.committing_since = time.monotonic()
        try:
            now, flags = await self._send_until_answered(b"".join([r.writes for r in batch]))
        except Exception as error:  # whatever it is, the callers must not be left waiting
            self._on_doubt()
            while self._waiting:
                batch += self._next_batch()
            for request in batch:
                if not request.done.done():
                    request.done.set_exception(error)
            return
        finally:
            self._time.committing_since = math.inf
        self._time.observe(now)
        stored: list[Game] = []
        start = 0
        for games, _, done in batch:
            own = flags[start : start + len(games)]
            start += len(games)
            if b"0" in own:
                stored += [game for game, flag in zip(games, own, strict=True) if flag & 1]
            else:
                stored += games
            if not done.done():
                done.set_result(own)
        self._on_stored(stored)

    async def _send_until_answered(self, writes: bytes) -> tuple[int, bytes]:
        """Resending is safe, as the script knows a write that has landed by its stamp."""
        rest = (2, keys.CLOCK, keys.DEADLINES, writes, keys.REPLICA_CHANNEL, self._channel)
        command, give_up = ("EVALSHA", self._sha), time.monotonic() + _RETRY_SECONDS
        while True:
            try:
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    packed = hiredis.pack_command((*command, *rest, TOLERANCE_MS))  # type: ignore[arg-type]
                    await self._connection.send_packed_command(packed, check_health=False)
                    now, flags = await self._connection.read_response()
                    return now, flags
            except NoScriptError:
                command = ("EVAL", self._script)
            except TimeoutError:
                raise ConnectionError("Redis did not answer") from None
            except ConnectionError:
                if time.monotonic() > give_up:
                    raise
                self._on_doubt()  # a resend may find that another server has moved on from it
                await asyncio.sleep(0.05)
