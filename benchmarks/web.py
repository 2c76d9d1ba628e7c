"""How fast pages answer over 1M stored games, and what 200 spectators take from the referee.

The referee has one thread, so the share of a core that spectators use is the throughput lost.
"""

import asyncio
import itertools
import re
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from pathlib import Path

import httpx
import msgspec
import psutil
import uvloop
from google.protobuf.empty_pb2 import Empty

from benchmarks import tournaments as made_up
from benchmarks.figure import Figure
from lost_cities.sdk.local_server import LocalServer
from lost_cities.store import keys
from lost_cities.store.model import Outcome
from lost_cities.v1 import tournaments_pb2 as pb
from lost_cities.v1.ladder_pb2 import StartLadderRequest
from lost_cities.v1.ladder_pb2_grpc import LadderStub
from lost_cities.v1.tournaments_pb2_grpc import TournamentsStub
from tests.support.servers import Client, plain_move, redis_of, unique
from tests.support.waiting import eventually

GAMES, SPECTATORS = 1_000_000, 200
_TICKS, _TICK_SECONDS = 20, 0.25

Tick = Callable[[], Awaitable[None]]


class Archive:
    """Stores one real game again and again, under the ids and results that it is given."""

    def __init__(self, server: LocalServer, game_id: str) -> None:
        self._server, self._redis = server, redis_of(server)
        self._parts = self._redis.get(keys.game(game_id)).split(msgspec.msgpack.encode(game_id))

    def add(self, outcomes: Iterator[Outcome]) -> None:
        while some := list(itertools.islice(outcomes, 10_000)):
            ids = [outcome.game_id for outcome in some]
            games = (msgspec.msgpack.encode(id).join(self._parts) for id in ids)
            self._redis.mset(dict(zip(map(keys.game, ids), games, strict=True)))
            self._redis.rpush(keys.played_games("bot-0"), *ids)
            made_up._file(self._server, iter(some))


async def fill(server: LocalServer, archive: Archive, games: int) -> str:
    """Nine games in ten go to one tournament, whose id is returned, and the rest to the ladder."""
    operator = Client(server.address, server.operator_token)
    stub, ladder = operator.stub(TournamentsStub), operator.stub(LadderStub)
    plan = made_up._plan(made_up.BOTS, 10_000, clock={"join_seconds": 86_400})
    await stub.Enrol(pb.EnrolRequest(names=plan.entrants))
    ref = pb.TournamentRef(tournament=(await stub.StartTournament(plan)).id)
    await stub.CancelTournament(ref)
    redis_of(server).set(f"lc:claim:{ref.tournament}", "nobody")  # no luck is to be measured
    await ladder.StartLadder(StartLadderRequest())
    await ladder.StopLadder(Empty())
    archive.add(made_up._tournament_outcomes(ref.tournament, games - games // 10))
    archive.add(made_up._ladder_outcomes(games // 10))

    async def counted() -> bool:
        return (await ladder.GetLadder(Empty())).games >= games // 10

    await eventually(counted)
    return ref.tournament


async def page_times(web: httpx.AsyncClient, cup: str) -> AsyncIterator[Figure]:
    async def milliseconds(address: str) -> float:
        start = time.perf_counter()
        (await web.get(address)).raise_for_status()
        return 1000 * (time.perf_counter() - start)

    listing = (await web.get(f"/tournaments/{cup}/games?start=100")).text
    replays = re.findall(r'href="(/games/[^"]+)"', listing)[:11]
    table = (await web.post("/play")).headers["location"]
    pages = {
        "Front page": ["/"] * 11,
        f"Standings of {made_up.BOTS}": [f"/tournaments/{cup}"] * 11,
        "A tournament's games, far back": [f"/tournaments/{cup}/games?start=80000"] * 11,
        "Ladder": ["/ladder"] * 11,
        "Bot": ["/bot?name=bot-0"] * 11,
        "Table": [table] * 11,
        "Replay, not seen before": replays,
    }
    for name, addresses in pages.items():
        times = [await milliseconds(address) for address in addresses]
        yield Figure(name, statistics.median(times), "ms", most=100)
    times = [await milliseconds(f"{replay}/analysis") for replay in replays]
    yield Figure("  its analysis, which follows the page", statistics.median(times), "ms")


async def busy_games(server: LocalServer) -> tuple[list[str], Tick]:
    """The feeds of new live games, and a way to play a turn in each."""
    name = unique("mover")
    bot = Client(server.address, server.issue(name))
    stream = await bot.stream(max_games=SPECTATORS)
    match = await bot.match(name, "discard-only", SPECTATORS, move_seconds=600)

    async def tick() -> None:
        await stream.send(*[plain_move(await stream.turn()) for _ in range(SPECTATORS)])

    await tick()
    return [f"/games/{match}-{number}/feed" for number in range(SPECTATORS)], tick


async def share_used(server: LocalServer, tick: Tick, feeds: list[str]) -> tuple[float, float]:
    """The percent of a core that the server uses, and the seconds between a spectator's events."""
    host, port = server.web_address.split(":")
    links = [await asyncio.open_connection(host, int(port), limit=2**24) for _ in feeds]
    for feed, (_, writer) in zip(feeds, links, strict=True):
        writer.write(f"GET {feed} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode())
    for reader, _ in links:
        await reader.readuntil(b"event: message")
    referee, start = psutil.Process(server.pid), time.perf_counter()
    before = sum(referee.cpu_times()[:2])
    for _ in range(_TICKS):
        await asyncio.gather(tick(), asyncio.sleep(_TICK_SECONDS))
    spent, seconds = sum(referee.cpu_times()[:2]) - before, time.perf_counter() - start
    for _, writer in links:
        writer.close()
    events = sum([(await reader.read()).count(b"event: message") for reader, _ in links])
    return 100 * spent / seconds, seconds * len(links) / events if links else 0


async def spectators(server: LocalServer, archive: Archive, cup: str) -> AsyncIterator[Figure]:
    results = made_up._tournament_outcomes(cup, 1_000)

    async def end_a_game() -> None:
        archive.add(itertools.islice(results, 1))

    playing, _ = await share_used(server, (await busy_games(server))[1], [])
    counting, _ = await share_used(server, end_a_game, [])
    for name in ("one game", "as many games", "one tournament"):
        if name == "one tournament":
            feeds, tick, alone = [f"/tournaments/{cup}/feed"] * SPECTATORS, end_a_game, counting
        else:
            (feeds, tick), alone = await busy_games(server), playing
            feeds = feeds[:1] * SPECTATORS if name == "one game" else feeds
        watched, seconds = await share_used(server, tick, feeds)
        yield Figure(f"{SPECTATORS} spectators of {name}", watched - alone, "% of a core", most=10)
        yield Figure("  each is updated every", seconds, "s")


async def figures(server: LocalServer, games: int) -> list[Figure]:
    operator = Client(server.address, server.operator_token)
    (record,) = await operator.finished(await operator.match("heuristic", "deep-cfr"))
    archive = Archive(server, record.game_id)
    cup = await fill(server, archive, games)
    async with httpx.AsyncClient(base_url=f"http://{server.web_address}", timeout=60) as web:
        found = [figure async for figure in page_times(web, cup)]
    return found + [figure async for figure in spectators(server, archive, cup)]


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, LocalServer(Path(folder)) as server:
        yield from uvloop.run(figures(server, GAMES))
