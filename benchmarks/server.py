"""The referee's CPU for each action, beside its baselines, and what a live game takes in Redis.

Streamed games are refereed matches between two remote bots, with full observations and histories.
Their figures include dealing, scheduling and filing the games. Every write is fsynced.
"""

import asyncio
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing
from pathlib import Path

import uvloop

from benchmarks.figure import Figure
from benchmarks.support.load import connected_pairs, cpu_spent, streamed_games, unary_games
from lost_cities.sdk.local_server import LocalServer
from lost_cities.sdk.python_bot import PythonPlayer
from lost_cities.sdk.runner import Runner
from lost_cities.store.own_redis import own_redis_url
from tests.support.servers import Client, plain_move, redis_of, unique

CPU = "µs/action"


async def baselines(server: LocalServer) -> tuple[float, float]:
    command = [sys.executable, "-m", "benchmarks.support.baselines", own_redis_url(server.folder)]
    child = await asyncio.create_subprocess_exec(
        *command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    client = Client(f"127.0.0.1:{int(await child.stdout.readline())}", None)
    (echo,) = await cpu_spent([child.pid], unary_games(client, 10, echo=True))
    (textbook,) = await cpu_spent([child.pid], unary_games(client, 4))
    await child.communicate(b"")
    return echo, textbook


async def streamed(server: LocalServer, games: int, batch: int, whole_turns: bool) -> int:
    streams = await connected_pairs(server, 1, 3 * batch, games)
    return sum(
        await asyncio.gather(*(streamed_games(s, games, batch, whole_turns) for s in streams))
    )


async def bytes_a_live_game(server: LocalServer, games: int = 4000) -> float:
    redis = redis_of(server)

    def held() -> int:
        memory = redis.info("memory")
        return memory["used_memory"] - memory["mem_clients_normal"] - memory["mem_aof_buffer"]

    before = held()
    streams = await connected_pairs(server, 1, games, games)
    for _ in range(11):  # to the middle of the game
        for stream in streams * 2:
            turns = [await stream.turn() for _ in range(games // 2)]
            await stream.send(*map(plain_move, turns))
    return (held() - before) / games


async def through_the_sdk(server: LocalServer, games: int = 2048) -> float:
    name = unique("sdk")
    client = Client(server.address, server.issue(name))
    player = PythonPlayer(lambda view: view.legal_actions()[0])
    start, match = time.perf_counter(), await client.match(name, "random", games)
    async with aclosing(
        Runner(player, client.token, server.address, max_games=256).results()
    ) as ends:
        for _ in range(games):
            await anext(ends)
    seconds = time.perf_counter() - start
    records = await client.finished(match)
    return sum(len(record.actions) for record in records) / 2 / seconds


async def figures(server: LocalServer) -> AsyncIterator[Figure]:
    echo, textbook = await baselines(server)
    yield Figure("Unary echo", echo, "µs/call")
    yield Figure("Textbook server", textbook, CPU)
    client = Client(server.address, server.issue("unary"))
    (unary,) = await cpu_spent([server.pid], unary_games(client, 10))
    yield Figure("Unary ApplyAction", unary, CPU)
    yield Figure("  against the echo", unary / echo, "x", most=2)
    pids = [server.pid, redis_of(server).info()["process_id"]]
    for batch, games, whole_turns, target in (
        (16, 1500, False, 25),
        (256, 6000, False, 75),
        (256, 6000, True, 75),
    ):
        ours, redis = await cpu_spent(pids, streamed(server, games, batch, whole_turns))
        yield Figure(
            f"Stream, {batch} {'turns' if whole_turns else 'actions'} a message", ours, CPU
        )
        yield Figure("  cheaper than the textbook server by", textbook / ours, "x", least=target)
        yield Figure("  and in Redis", redis, CPU)
    rate = await through_the_sdk(server)
    name = "A trivial bot's own actions through the SDK, 256 games at once"
    yield Figure(name, rate, "actions/s", least=10_000)
    yield Figure("Redis memory, mid-game", await bytes_a_live_game(server), "bytes/game", most=1024)


def run() -> Iterator[Figure]:
    async def collect(server: LocalServer) -> list[Figure]:
        return [figure async for figure in figures(server)]

    with tempfile.TemporaryDirectory() as folder, LocalServer(Path(folder)) as server:
        yield from uvloop.run(collect(server))
