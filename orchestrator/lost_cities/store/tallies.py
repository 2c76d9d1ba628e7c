"""Running totals of the outcomes stream, so that no table needs to read games."""

from collections.abc import Mapping, Sequence

import msgspec
from redis.asyncio import Redis

from lost_cities.store.books import Writes
from lost_cities.store.replies import text
from lost_cities_engine.arena.totals import Totals

_CURSOR = "lc:tally:cursor"  # the last outcome that has been counted
_TOTALS = "lc:tally:totals:"  # + a group. A hash: a match, or two ladder players -> Totals

decode_totals = msgspec.json.Decoder(Totals).decode


class TallyStore:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def cursor(self) -> str:
        return text(await self._redis.get(_CURSOR)) or "0"

    def advance(self, writes: Writes, cursor: str) -> None:
        writes.set(_CURSOR, cursor)

    async def add(self, writes: Writes, group: str, parts: Mapping[str, Sequence[Totals]]) -> None:
        """At most once for a group in one change, since it reads what it adds to."""
        if not parts:
            return
        stored = await self._redis.hmget(_TOTALS + group, list(parts))
        sums = {
            key: Totals.sum([decode_totals(before or b"[]"), *parts[key]])
            for key, before in zip(parts, stored, strict=True)
        }
        writes.hset(_TOTALS + group, mapping={k: msgspec.json.encode(t) for k, t in sums.items()})

    async def encoded(self, group: str) -> dict[bytes, bytes]:
        """For `decode_totals`, off the event loop. Read in pieces, so that Redis never stalls."""
        return dict([entry async for entry in self._redis.hscan_iter(_TOTALS + group, count=2_000)])
