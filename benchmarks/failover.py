"""How long games wait when one of two servers behind the deployment's proxy is killed.

A game has resumed once a turn that was first offered after the kill has been played and
accepted, or once it is over. Each figure is for the slowest game, with the bots' thinking in it.
"""

import asyncio
import itertools
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figure import Figure
from tests.deploy.hosts import NEEDS, UNFIT, Host, streams_by_server
from tests.faults.cluster import Cluster
from tests.faults.witness import Witness
from tests.support.waiting import eventually

KILLS = 6
PAIRINGS = [("ann", "bob"), ("cat", "heuristic"), ("dan", "deep-cfr")]


async def seconds_to_resume(victim: Host, bots: list[Witness]) -> float:
    victim.kill()
    start = time.monotonic()
    await asyncio.sleep(0.1)  # what it had already sent is no sign of life
    before = {at for bot in bots for at in bot.shown}
    live = {game for game, _ in before} - {game for bot in bots for game in bot.ended}
    assert live

    async def resumed() -> bool:
        moved = {game for bot in bots for game, _ in bot.accepted - before}
        return live <= moved.union(*(bot.ended for bot in bots))

    await eventually(resumed)
    return time.monotonic() - start


async def spread_out(cluster: Cluster, bots: list[Witness]) -> None:
    """Have the proxy put as many bots on one server as on the other."""
    await cluster.proxy_has_both()
    in_turn = itertools.cycle(bots)

    async def even() -> bool:
        # One at a time: the proxy's threads may pick one server for calls that come together.
        next(in_turn).link.cut()
        await asyncio.sleep(0.5)
        return await asyncio.to_thread(streams_by_server, cluster.proxy) == [len(bots) // 2] * 2

    await eventually(even)
    await asyncio.sleep(1)


async def measure(folder: Path) -> list[float]:
    async with Cluster(folder) as cluster, asyncio.TaskGroup() as group:
        bots = [await cluster.witness(name) for name in ("ann", "bob", "cat", "dan")]
        players = [group.create_task(bot.play()) for bot in bots]
        for pairing in PAIRINGS:
            await cluster.operator.match(*pairing, 1000)
        waits = []
        for victim in cluster.servers * (KILLS // 2):
            await spread_out(cluster, bots)
            waits.append(await seconds_to_resume(victim, bots))
            await cluster.revive(victim)
        for player in players:
            player.cancel()
    return waits


def run() -> Iterator[Figure]:
    if UNFIT:
        print(f"  Not measured: {NEEDS}.")
        return
    with tempfile.TemporaryDirectory() as folder:
        waits = asyncio.run(measure(Path(folder)))
    name = "Every game has resumed after a server's kill -9"
    yield Figure(f"{name}, median of {KILLS}", statistics.median(waits), "s")
    yield Figure("  at worst", max(waits), "s", most=3)
