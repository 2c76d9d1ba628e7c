"""Connecting to Redis, and refusing one that is unfit to hold games."""

import asyncio
from importlib import resources
from typing import Any

from redis.asyncio import BlockingConnectionPool, Redis
from redis.exceptions import (
    ConnectionError,
    OutOfMemoryError,
    ReadOnlyError,
    RedisError,
    ResponseError,
)
from redis.exceptions import TimeoutError as RedisTimeoutError

from lost_cities.store import keys
from lost_cities_engine import InputError

STORE_FORMAT = 1
TIMEOUT_SECONDS = 10
_REQUIRED = {
    "maxmemory-policy": "noeviction",
    "appendonly": "yes",
    "appendfsync": "always",
    "no-appendfsync-on-rewrite": "no",
}


def connect(url: str) -> Redis:
    """A client that never retries by itself: only its caller knows what is safe to repeat."""
    try:
        pool = BlockingConnectionPool.from_url(
            url,
            max_connections=64,
            timeout=TIMEOUT_SECONDS,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            protocol=2,
        )
    except ValueError:
        raise InputError("the Redis URL must be redis://, rediss:// or unix://") from None
    pool.connection_class = type("Connection", (_Cancellable, pool.connection_class), {})
    return Redis.from_pool(pool)


class _Cancellable:
    """redis-py sends through `wait_for`, which in Python 3.11 swallows most cancellations."""

    socket_timeout: float | None

    async def send_packed_command(self, *args: Any, **kwargs: Any) -> None:
        seconds, self.socket_timeout = self.socket_timeout, None
        try:
            async with asyncio.timeout(seconds):
                await super().send_packed_command(*args, **kwargs)  # type: ignore[misc]
        except TimeoutError:
            raise ConnectionError("Redis did not take the command") from None
        finally:
            self.socket_timeout = seconds


def is_outage(error: BaseException) -> bool:
    """Whether Redis is away, full or unable to write, rather than refusing a bad command."""
    passing = (ConnectionError, RedisTimeoutError, OutOfMemoryError, ReadOnlyError)
    words = ("MISCONF", "BUSY", "OOM command")
    return isinstance(error, passing) or (
        isinstance(error, ResponseError) and any(word in str(error) for word in words)
    )


def lua(name: str) -> str:
    return resources.files("lost_cities.store").joinpath(f"{name}.lua").read_text()


async def check_fitness(redis: Redis) -> None:
    """Write nothing unless this Redis keeps what it is given, in a format that we read."""
    try:
        await _check_settings(redis)
        # Read first: a full Redis refuses the write, and a server must start to make room.
        stored = await redis.get(keys.FORMAT) or await redis.set(
            keys.FORMAT, STORE_FORMAT, nx=True, get=True
        )
    except RedisError as error:
        raise InputError(f"cannot use Redis: {error}") from None
    if stored is not None and int(stored) != STORE_FORMAT:
        raise InputError(
            f"the data in Redis has format version {int(stored)}; this release reads "
            f"{STORE_FORMAT}, and has left it untouched"
        )


async def _check_settings(redis: Redis) -> None:
    info = await redis.info()
    if int(str(info["redis_version"]).split(".")[0]) < 7 or info.get("cluster_enabled"):
        raise InputError("a standalone Redis or Valkey of version 7 or later is needed")
    try:
        found = await redis.config_get(*_REQUIRED)
    except ResponseError:
        raise InputError("Redis must allow CONFIG GET, to show that it keeps games") from None
    wrong = [
        f"{name} to {value} (it is {found.get(name)})"
        for name, value in _REQUIRED.items()
        if found.get(name) != value
    ]
    if wrong:
        raise InputError(f"this Redis could lose games; set {' and '.join(wrong)}")
