"""The faults. Each strikes its target, lasts about `seconds`, and returns once it is mended."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from redis.exceptions import RedisError

from tests.faults.links import is_commit, is_news
from tests.support.waiting import eventually

_LOST_BYTES = 30_000


async def kill(cluster, host, seconds):
    host.kill()
    await asyncio.sleep(seconds)
    await cluster.revive(host)


async def kill_redis(cluster, host, seconds):
    host.kill()
    if cluster.plant == "lost_writes":  # as a power cut would, had Redis not synced
        (log,) = host.folder.glob("appendonlydir/*.incr.aof")
        log.write_bytes(log.read_bytes()[:-_LOST_BYTES])
    await kill(cluster, host, seconds)


async def restart(cluster, host, seconds):
    assert await asyncio.to_thread(host.stop) == 0, f"{host.name} did not stop cleanly"
    await kill(cluster, host, seconds)


async def freeze(cluster, host, seconds):
    host.signal(signal.SIGSTOP)
    await asyncio.sleep(seconds)
    host.signal(signal.SIGCONT)


async def fill(cluster, host, seconds):
    """First to the edge of its memory, where only some writes fit, and then far past it."""

    async def limit(short_by):
        with suppress(RedisError):
            used = (await cluster.store.info("memory"))["used_memory"]
            most = 0 if short_by is None else max(1, used - short_by)
            return await cluster.store.config_set("maxmemory", most)

    for short_by, share in ((20_000, 0.2), (60_000, 0.2), (10**12, 0.6), (None, 0)):
        await eventually(partial(limit, short_by))
        await asyncio.sleep(share * seconds)


async def cut(cluster, link, seconds):
    link.cut()


async def drop_replies(cluster, link, seconds):
    link.replies.drop()
    await asyncio.sleep(seconds)
    link.cut()


async def drop_requests(cluster, link, seconds):
    link.requests.drop()
    await asyncio.sleep(seconds)
    link.cut()


def stall(which):
    async def strike(cluster, link, seconds):
        link.stalled = which
        await asyncio.sleep(seconds)
        link.stalled = None

    return strike


class Kind(NamedTuple):
    target: str
    strike: Callable
    longest: float  # seconds
    weight: int

    @property
    def stops_clocks(self):
        return self.target not in ("bot's link", "worker")


# A bot's own link is its own risk, and its clock runs on: those faults must be brief.
KINDS = {
    "kill a server": Kind("server", kill, 3, 6),
    "restart a server": Kind("server", restart, 3, 2),
    "freeze a server": Kind("server", freeze, 7, 6),
    "freeze a server until it is forgotten": Kind("server", freeze, 22, 1),
    "kill Redis": Kind("redis", kill_redis, 3, 7),
    "freeze Redis": Kind("redis", freeze, 5, 4),
    "fill Redis": Kind("redis", fill, 4, 3),
    "cut a link to Redis": Kind("server's link", cut, 0, 3),
    "drop Redis's replies": Kind("server's link", drop_replies, 3, 5),
    "stall commits": Kind("server's link", stall(is_commit), 4, 3),
    "stall news": Kind("server's link", stall(is_news), 4, 3),
    "kill the proxy": Kind("proxy", kill, 3, 3),
    "freeze the proxy": Kind("proxy", freeze, 10, 2),
    "kill a worker": Kind("worker", kill, 3, 2),
    "freeze a worker": Kind("worker", freeze, 6, 1),
    "cut a stream": Kind("bot's link", cut, 0, 12),
    "drop a bot's replies": Kind("bot's link", drop_replies, 0.2, 12),
    "drop a bot's moves": Kind("bot's link", drop_requests, 0.2, 8),
}


class Fault(NamedTuple):
    name: str
    seconds: float
    choice: int = 0  # among the targets of its kind
    pause: float = 0  # before the next is begun


def volleys(rng, count):
    """Groups of faults that overlap. Every kind comes once before any comes again."""
    names = rng.sample(list(KINDS), len(KINDS))
    names += rng.choices(list(KINDS), [kind.weight for kind in KINDS.values()], k=count)
    faults = [
        Fault(name, KINDS[name].longest * _share(rng, name), rng.randrange(4), rng.uniform(0, 0.7))
        for name in names[:count]
    ]
    while faults:
        size = rng.randint(3, 9)
        yield sorted(faults[:size], key=lambda fault: KINDS[fault.name].stops_clocks)
        del faults[:size]


def _share(rng, name):
    return rng.uniform(0.75 if name.endswith("forgotten") else 0, 1)
