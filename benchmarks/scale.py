"""One server under many games and bots, and the latency of a move at half of its peak."""

import asyncio
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
import uvloop

from benchmarks.figure import Figure
from benchmarks.support.load import connected_pairs, paced_play
from lost_cities.sdk.local_server import LocalServer
from lost_cities.v1.lost_cities_pb2 import NewGameRequest
from tests.support.servers import Client, plain_move, redis_of
from tests.support.waiting import eventually

BOTS, GAMES = 1_000, 50_000


async def crowd(server: LocalServer) -> list[Figure]:
    """Every game is played to its middle, so that all are in the server's cache."""
    at_once = 2 * GAMES // BOTS
    streams = await connected_pairs(server, BOTS // 2, at_once, at_once)

    redis = redis_of(server)

    async def all_dealt() -> bool:
        return redis.zcard("lc:deadlines") == GAMES

    await eventually(all_dealt)

    async def half_a_game(stream) -> None:
        for _ in range(22):
            await stream.send(*[plain_move(await stream.turn()) for _ in range(at_once // 2)])
            stream.receipts.clear()

    await asyncio.gather(*map(half_a_game, streams))
    ours = psutil.Process(server.pid).memory_info().rss / 2**20
    stored = redis.info("memory")["used_memory_rss"] / 2**20
    return [
        Figure(
            f"Live games, with {BOTS:,} bots", redis.zcard("lc:deadlines"), "games", least=GAMES
        ),
        Figure("  the server's memory", ours, "MB"),
        Figure("  with that of Redis", ours + stored, "MB", most=1024),
    ]


async def latency(server: LocalServer) -> list[Figure]:
    """32 bots with 32 games each; a move's latency runs from its sending to its receipt."""
    streams = await connected_pairs(server, 16, 32, 1_000_000)

    async def play(seconds: float, moves_a_second: float | None) -> tuple[float, list[float]]:
        start, waits = time.perf_counter(), []
        each = moves_a_second and moves_a_second / len(streams)
        await asyncio.gather(*(paced_play(s, start + seconds, each, waits) for s in streams))
        return len(waits) / (time.perf_counter() - start), waits

    peak, _ = await play(8, None)
    rate, waits = await play(12, peak / 2)
    percentiles = statistics.quantiles(waits, n=100)
    return [
        Figure("Peak, 32 bots, with the load's own client on the same cores", peak, "turns/s"),
        Figure("Half of that, as reached", rate, "turns/s"),
        Figure("  median latency of a move", 1000 * percentiles[49], "ms"),
        Figure("  99th percentile", 1000 * percentiles[98], "ms", most=25),
    ]


async def flood(server: LocalServer) -> list[Figure]:
    process, client = psutil.Process(server.pid), Client(server.address, None)
    request, before = NewGameRequest(session_id="x" * 3_000_000), process.memory_info().rss
    for _ in range(300):
        await client.games.NewGame(request).code()
    grown = (process.memory_info().rss - before) / 2**20
    return [Figure("Memory gained over 300 refused requests of 3 MB", grown, "MB")]


def run() -> Iterator[Figure]:
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as loop:
        for measure in (latency, crowd, flood):
            with tempfile.TemporaryDirectory() as folder, LocalServer(Path(folder)) as server:
                yield from loop.run(measure(server))
