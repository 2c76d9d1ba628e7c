"""Signed-in browsers. Each holds a pass that stands for a token on the web page alone."""

from redis.asyncio import Redis

from lost_cities.store.replies import text

PASS_SECONDS = 7 * 24 * 3600
_PASSES_A_TOKEN = 512  # a further sign-in ends the oldest

_PASS = "lc:pass:"  # + a pass's hash: its token's hash
_PASSES = "lc:passes:"  # + a token's hash. A list of the keys of its passes, newest first

_ADD = """
redis.call("SET", KEYS[1], ARGV[1], "EX", ARGV[2])
if redis.call("LPUSH", KEYS[2], KEYS[1]) > tonumber(ARGV[3]) then
  redis.call("DEL", redis.call("RPOP", KEYS[2]))
end
redis.call("EXPIRE", KEYS[2], ARGV[2])
"""


class PassStore:
    def __init__(self, redis: Redis) -> None:
        self._redis, self._add = redis, redis.register_script(_ADD)

    async def add(self, pass_hash: str, token_hash: str) -> None:
        keys = [_PASS + pass_hash, _PASSES + token_hash]
        await self._add(keys, [token_hash, PASS_SECONDS, _PASSES_A_TOKEN])

    async def token_hash(self, pass_hash: str) -> str | None:
        return text(await self._redis.get(_PASS + pass_hash))

    async def remove(self, pass_hash: str) -> None:
        await self._redis.delete(_PASS + pass_hash)
