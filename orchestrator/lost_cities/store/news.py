"""Word of the match games that other servers have written."""

from collections.abc import AsyncGenerator
from typing import NamedTuple

from redis.asyncio import Redis

from lost_cities.store import keys

_PING_SECONDS = 2


class Change(NamedTuple):
    key: bytes
    players: tuple[str, str]


async def listen(redis: Redis, replica: str) -> AsyncGenerator[list[Change] | None]:
    """Yield batches of changes, and None whenever earlier ones may have been missed."""
    async with redis.pubsub() as subscription:
        await subscription.subscribe(keys.REPLICA_CHANNEL + replica)
        while True:
            message = await subscription.get_message(timeout=_PING_SECONDS)
            if message is None:
                await subscription.ping()  # a dead link shows only when written to
            elif message["type"] == "subscribe":  # also after the client reconnects by itself
                yield None
            elif message["type"] == "message":
                lines = iter(message["data"].split(b"\n"))
                yield [
                    Change(key, (first.decode(), second.decode()))
                    for key, first, second in zip(lines, lines, lines, strict=True)
                ]
