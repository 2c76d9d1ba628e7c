"""Which bots are connected, to any server, and how many games each can take."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
from redis.asyncio import Redis

from lost_cities.store import keys
from lost_cities.store.replies import texts

# Extend each lease whose bot has not been displaced. Returns 1 for those and 0 for the others.
_RENEW = """
local held = {}
for i = 2, #ARGV, 2 do
  local same = redis.call("HGET", KEYS[1], ARGV[i]) == ARGV[i + 1]
  if same then redis.call("ZADD", KEYS[2], ARGV[1], ARGV[i]) end
  held[#held + 1] = same and 1 or 0
end
return held
"""
_SURVEY = """
local rows = {}
for i = 2, #ARGV do
  rows[#rows + 1] = {
    redis.call("HGET", KEYS[1], ARGV[i]) or "{}",
    tonumber(redis.call("ZSCORE", KEYS[2], ARGV[i])) or 0,
    redis.call("SCARD", ARGV[1] .. ARGV[i]),
  }
end
return rows
"""


class Declaration(msgspec.Struct, frozen=True):
    max_games: int = 0
    version: str = ""
    instance: str = ""


class Presence(NamedTuple):
    declared: Declaration
    online_until: int  # arena time
    live_games: int


_decode = msgspec.json.Decoder(Declaration).decode


class PresenceStore:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._renew, self._survey = redis.register_script(_RENEW), redis.register_script(_SURVEY)

    async def arrive(self, name: str, declared: Declaration, until: int) -> None:
        async with self._redis.pipeline() as pipe:
            pipe.hset(keys.BOTS, name, msgspec.json.encode(declared))
            pipe.zadd(keys.ONLINE, {name: until})
            await pipe.execute()

    async def renew(self, bots: Mapping[str, Declaration], until: int) -> list[str]:
        """Set the end of the bots' leases, and return those that another process displaced."""
        args = [part for name in bots for part in (name, msgspec.json.encode(bots[name]))]
        held = await self._renew([keys.BOTS, keys.ONLINE], [until, *args])
        return [name for name, kept in zip(bots, held, strict=True) if not kept]

    async def survey(self, names: Sequence[str]) -> dict[str, Presence]:
        rows = await self._survey([keys.BOTS, keys.ONLINE], [keys.live_games(""), *names])
        return {
            name: Presence(_decode(declared), until, live)
            for name, (declared, until, live) in zip(names, rows, strict=True)
        }

    async def online(self, now: int) -> list[str]:
        return texts(await self._redis.zrangebyscore(keys.ONLINE, f"({now}", "+inf"))
