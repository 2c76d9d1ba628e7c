"""Counting each account's sessions, which expire without telling anyone."""

from redis.asyncio import Redis

from lost_cities.store import keys

# A session is scored by when it might be gone. Each call looks again at a few that are due,
# which is more than it adds, so the set never holds many that have expired.
_RESERVE = """
local sessions, key, most, idle = KEYS[1], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local now = tonumber(redis.call("TIME")[1])
for _, old in ipairs(redis.call("ZRANGE", sessions, 0, now, "BYSCORE", "LIMIT", 0, 16)) do
  local left = redis.call("TTL", old)
  if left < 0 then
    redis.call("ZREM", sessions, old)
  else
    redis.call("ZADD", sessions, now + 1 + math.min(left, 60), old)
  end
end
if redis.call("ZCARD", sessions) >= most and not redis.call("ZSCORE", sessions, key) then
  return 0
end
redis.call("ZADD", sessions, now + 1 + math.min(idle, 60), key)
redis.call("EXPIRE", sessions, 2 * idle)
return 1
"""


class SessionCounts:
    def __init__(self, redis: Redis, most: int, idle_seconds: int) -> None:
        self.most = most
        self._redis, self._idle_seconds = redis, idle_seconds
        self._reserve = redis.register_script(_RESERVE)

    async def reserve(self, account: str, key: bytes) -> bool:
        """False if the account has too many already."""
        args = [key, self.most, self._idle_seconds]
        return bool(await self._reserve([keys.sessions(account)], args))  # type: ignore[arg-type]

    async def release(self, account: str, key: bytes) -> None:
        await self._redis.zrem(keys.sessions(account), key)
