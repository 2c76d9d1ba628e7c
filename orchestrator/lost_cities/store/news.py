"""Word of the match games that other servers have written."""

from collections.abc import AsyncGenerator
from typing import NamedTuple

from redis.asyncio import Redis
from redis.exceptions import ConnectionError

from lost_cities.store import keys
from lost_cities.store.arena_time import ArenaTime

_SILENCE_SECONDS = 2


class Change(NamedTuple):
    key: bytes
    players: tuple[str, str]


async def listen(redis: Redis, arena_time: ArenaTime) -> AsyncGenerator[list[Change] | None]:
    """Yield batches of changes, and None whenever earlier ones may have been missed."""
    async with redis.pubsub() as subscription:
        await subscription.subscribe(keys.REPLICA_CHANNEL + arena_time.replica)
        while True:
            message = await subscription.get_message(timeout=_SILENCE_SECONDS)
            if message is None:
                raise ConnectionError("our own ticks have stopped coming back")
            if message["type"] == "subscribe":  # also after the client reconnects by itself
                arena_time.subscribed()
                yield None
            elif not message["data"]:
                arena_time.echoed()
            else:
                lines = iter(message["data"].split(b"\n"))
                yield [
                    Change(key, (first.decode(), second.decode()))
                    for key, first, second in zip(lines, lines, lines, strict=True)
                ]
