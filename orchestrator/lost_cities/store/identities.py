"""Identities and the hashes of their tokens."""

from redis.asyncio import Redis

from lost_cities.store import keys
from lost_cities.store.policies import POLICIES
from lost_cities.store.replies import text, texts

# Set an identity's hash (empty to revoke) if its present standing is one of those allowed.
_REPLACE = """
local old = redis.call("HGET", KEYS[1], ARGV[1])
local standing = not old and "unknown" or old == "" and "revoked" or "active"
if not string.find(ARGV[3], standing) then return 0 end
local as_policy = string.lower(string.match(ARGV[1], "^[^@]*"))
if not old and redis.call("HEXISTS", KEYS[3], as_policy) == 1 then return 0 end
redis.call("HSET", KEYS[1], ARGV[1], ARGV[2])
if old then redis.call("HDEL", KEYS[2], old) end
if ARGV[2] ~= "" then redis.call("HSET", KEYS[2], ARGV[2], ARGV[1]) end
return 1
"""


class IdentityStore:
    def __init__(self, redis: Redis) -> None:
        self._redis, self._replace = redis, redis.register_script(_REPLACE)

    async def add(self, name: str, token_hash: str) -> bool:
        """False if the identity already has a token that works, or a policy has its name."""
        return await self._set(name, token_hash, "unknown revoked")

    async def replace(self, name: str, token_hash: str) -> bool:
        """An empty hash revokes. False if there is no such identity."""
        return await self._set(name, token_hash, "active revoked")

    async def owner(self, token_hash: str) -> str | None:
        return text(await self._redis.hget(keys.TOKENS, token_hash))

    async def valid(self, token_hashes: list[str]) -> list[bool]:
        return [name is not None for name in await self._redis.hmget(keys.TOKENS, token_hashes)]

    async def exists(self, name: str) -> bool:
        return await self._redis.hexists(keys.IDENTITIES, name)

    async def active(self) -> dict[str, bool]:
        """Every identity, and whether it has a token."""
        found = await self._redis.hgetall(keys.IDENTITIES)
        return dict(zip(texts(found), map(bool, found.values()), strict=True))

    async def _set(self, name: str, token_hash: str, allowed: str) -> bool:
        return bool(
            await self._replace(
                [keys.IDENTITIES, keys.TOKENS, POLICIES], [name, token_hash, allowed]
            )
        )
