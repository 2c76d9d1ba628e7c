"""`python -m benchmarks.support.soak [MINUTES]`: steady mixed load, with memory once a minute."""

import asyncio
import sys
import tempfile
import time
from pathlib import Path

import psutil
import uvloop

from benchmarks.support.load import connected_pairs, paced_play
from lost_cities.sdk.local_server import LocalServer
from lost_cities.v1 import lost_cities_pb2 as pb
from tests.support.servers import Client, redis_of

TURNS_A_SECOND = 50  # for each of 16 bots


async def visitor(server: LocalServer, number: int) -> None:
    """Connect, make a few moves against a built-in, and leave; every other time, without a word."""
    client, session = Client(server.address, None), f"visit-{number}"
    seen = await client.games.NewGame(pb.NewGameRequest(session_id=session, opponent="deep-cfr"))
    for _ in range(4):
        request = pb.ApplyActionRequest(session_id=session)
        request.action_id = seen.legal_actions.actions[0].id
        request.expected_state_version = seen.state_version
        seen = (await client.games.ApplyAction(request)).observation
    if number % 2:
        await client.games.EndSession(pb.SessionRef(session_id=session))
    await client.channel.close()


async def soak(server: LocalServer, minutes: int) -> None:
    streams, redis = await connected_pairs(server, 8, 16, 1_000_000), redis_of(server)
    for minute in range(minutes):
        until = time.perf_counter() + 60
        bots = asyncio.gather(*(paced_play(s, until, TURNS_A_SECOND, []) for s in streams))
        for visit in range(110):
            await asyncio.gather(visitor(server, 110 * minute + visit), asyncio.sleep(0.5))
        await bots
        memory, games = psutil.Process(server.pid).memory_info().rss, redis.xlen("lc:outcomes")
        print(f"minute {minute + 1}: {memory / 2**20:.1f} MB, {games:,} games", flush=True)
    problems = [line for line in server.log.read_text().splitlines()[1:] if "serving" not in line]
    print(f"{len(problems)} forfeits, warnings or errors in the log", *problems[:5], sep="\n")
    sys.exit(bool(problems))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, LocalServer(Path(folder)) as running:
        uvloop.run(soak(running, int(sys.argv[1]) if sys.argv[1:] else 30))
