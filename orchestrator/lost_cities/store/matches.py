"""Matches, and how far each has got."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from redis.asyncio import Redis

from lost_cities.store import keys
from lost_cities.store.model import Match

_ADD = """
for i = 2, #ARGV, 2 do
  if redis.call("HSETNX", KEYS[1], ARGV[i], ARGV[i + 1]) == 1 then
    redis.call("HSET", KEYS[2], ARGV[i], 0)
    redis.call("ZADD", KEYS[3], ARGV[1], ARGV[i])
  end
end
"""
_REOPEN = """
for i = 2, #ARGV do
  local terms = redis.call("HGET", KEYS[1], ARGV[i])
  if terms and tonumber(redis.call("HGET", KEYS[2], ARGV[i])) < cjson.decode(terms).games then
    redis.call("ZADD", KEYS[3], "NX", ARGV[1], ARGV[i])
  end
end
"""
_LIST_OPEN = """
local rows, open = {}, redis.call("ZRANGE", KEYS[3], 0, -1, "WITHSCORES")
for i = 1, #open, 2 do
  local started = redis.call("HGET", KEYS[2], open[i])
  rows[#rows + 1] = { open[i], tonumber(open[i + 1]), tonumber(started) }
end
return rows
"""
_KEYS = [keys.MATCHES, keys.STARTED, keys.OPEN_MATCHES]
_decode = msgspec.json.Decoder(Match).decode


class OpenMatch(NamedTuple):
    match: Match
    opened_at: int
    started: int


class Progress(NamedTuple):
    started: int
    finished: int
    open: bool  # more games will start

    @property
    def done(self) -> bool:
        return not self.open and self.finished == self.started


class MatchStore:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._add, self._reopen, self._list_open = map(
            redis.register_script, (_ADD, _REOPEN, _LIST_OPEN)
        )
        self._open_terms: dict[bytes, Match] = {}  # terms never change

    async def add(self, matches: Sequence[Match], now: int) -> None:
        """Open the matches. One whose id is taken is left alone, so this is safe to repeat."""
        args = [part for match in matches for part in (match.id, msgspec.json.encode(match))]
        await self._add(_KEYS, [now, *args])

    async def get(self, match_id: str) -> Match | None:
        terms = await self._redis.hget(keys.MATCHES, match_id)
        return _decode(terms) if terms else None

    async def close(self, match_ids: Sequence[str]) -> None:
        """Start no more of their games."""
        if match_ids:
            await self._redis.zrem(keys.OPEN_MATCHES, *match_ids)

    async def reopen(self, match_ids: Sequence[str], now: int) -> None:
        """Undo `close`. The join deadline starts afresh."""
        await self._reopen(_KEYS, [now, *match_ids])

    async def progress(self, match_ids: list[str]) -> list[Progress]:
        if not match_ids:
            return []
        async with self._redis.pipeline() as pipe:
            pipe.hmget(keys.STARTED, match_ids)
            pipe.hmget(keys.FINISHED, match_ids)
            pipe.zmscore(keys.OPEN_MATCHES, match_ids)
            rows = zip(*await pipe.execute(), strict=True)
        return [Progress(int(s or 0), int(f or 0), opened is not None) for s, f, opened in rows]

    async def list_open(self) -> list[OpenMatch]:
        """Oldest first."""
        rows = await self._list_open(_KEYS)
        terms = {row[0]: self._open_terms[row[0]] for row in rows if row[0] in self._open_terms}
        if missing := [row[0] for row in rows if row[0] not in terms]:
            found = await self._redis.hmget(keys.MATCHES, missing)
            terms |= {key: _decode(text or "") for key, text in zip(missing, found, strict=True)}
        self._open_terms = terms
        return [OpenMatch(terms[key], opened_at, started) for key, opened_at, started in rows]
