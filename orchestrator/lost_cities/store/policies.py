"""The registry of trained policies: each name's versions, and their files."""

import time
from collections.abc import Callable
from typing import Any, Self

import msgspec
from msgspec.structs import replace
from redis.asyncio import Redis

from lost_cities.store import keys
from lost_cities_engine import InputError, Rules
from lost_cities_engine.policy.file import PolicyFile

POLICIES = "lc:policies"  # hash: name -> its Lineage
_FILE = "lc:policy:"  # + a digest. Files are never changed or deleted.


class Version(msgspec.Struct, frozen=True):
    number: int
    digest: str
    rules: tuple[Rules, ...]
    origin: str  # "shipped", "operator" or "job 12"
    added_at: float  # Unix time
    games_trained: int
    retired: bool = False


class Lineage(msgspec.Struct, frozen=True):
    """A built-in's name and its versions, which count from 1. `current` is 0 if there is none."""

    name: str
    current: int = 0
    versions: tuple[Version, ...] = ()

    def get(self, number: int) -> Version | None:
        return self.versions[number - 1] if 0 < number <= len(self.versions) else None

    def label(self, version: Version) -> str:
        return f"{self.name}@{version.number}"

    def extended(self, file: PolicyFile, origin: str) -> Self:
        """With the file as a new version, and the current one."""
        number, about = len(self.versions) + 1, file.metadata
        games = sum(stage.games for stage in about.training) % 2**64
        version = Version(number, file.digest, about.rules, origin, time.time(), games)
        return replace(self, current=number, versions=(*self.versions, version))


_decode = msgspec.json.Decoder(Lineage).decode


class PolicyStore:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def lineage(self, name: str) -> Lineage:
        """It has no versions if the name is unknown."""
        return _parse(name, await self._redis.hget(POLICIES, name))

    async def exists(self, name: str) -> bool:
        return await self._redis.hexists(POLICIES, name)

    async def lineages(self) -> list[Lineage]:
        found = map(_decode, await self._redis.hvals(POLICIES))
        return sorted(found, key=lambda lineage: lineage.name)

    async def revise(self, name: str, change: Callable[[Lineage], Lineage]) -> Lineage:
        """Apply the change atomically. It may be called again, even on its own result."""

        async def attempt(pipe: Any) -> Lineage:
            old = _parse(name, await pipe.hget(POLICIES, name))
            new = change(old)
            if new != old:
                if not old.versions:
                    await _check_no_identity(pipe, name)
                pipe.multi()
                pipe.hset(POLICIES, name, msgspec.json.encode(new))
            return new

        watched = (POLICIES, keys.IDENTITIES)
        lineage: Lineage = await self._redis.transaction(
            attempt, *watched, value_from_callable=True
        )
        return lineage

    async def check_no_identity(self, name: str) -> None:
        await _check_no_identity(self._redis, name)

    async def keep(self, digest: str, data: bytes) -> None:
        """Store a file, before anything refers to it."""
        await self._redis.set(_FILE + digest, data, nx=True)

    async def file(self, digest: str) -> bytes:
        data = await self._redis.get(_FILE + digest)
        if not isinstance(data, bytes):
            raise LookupError(f"Redis has lost the policy file {digest}")
        return data


def policy_name(player: str) -> str:
    """The name of the policy that a player's name would be taken for."""
    return player.partition("@")[0].lower()


async def _check_no_identity(redis: Any, name: str) -> None:
    for identity in map(bytes.decode, await redis.hkeys(keys.IDENTITIES)):
        if policy_name(identity) == name:
            raise InputError(f"the identity {identity!r} has that name; give the policy another")


def _parse(name: str, stored: bytes | str | None) -> Lineage:
    return _decode(stored) if stored else Lineage(name)
