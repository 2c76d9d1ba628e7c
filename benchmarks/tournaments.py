"""A weekend's tournament between bots in processes of their own, and tables over 1M games."""

import itertools
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import msgspec
import psutil
from google.protobuf.empty_pb2 import Empty

from benchmarks.figure import Figure
from lost_cities.matches.competitions.rater import rate
from lost_cities.matches.dealing import derived_id
from lost_cities.sdk.connection import connect
from lost_cities.sdk.local_server import LocalServer
from lost_cities.store import keys
from lost_cities.store.ladder import Fitted, Terms
from lost_cities.store.model import Clock, Outcome, Seat
from lost_cities.v1 import tournaments_pb2 as pb
from lost_cities.v1.ladder_pb2 import StartLadderRequest
from lost_cities.v1.ladder_pb2_grpc import LadderStub
from lost_cities.v1.tournaments_pb2_grpc import TournamentsStub
from lost_cities_engine import Rules
from lost_cities_engine.game.result import Reason
from tests.support.servers import redis_of

BOTS, GAMES_PER_PAIRING = 30, 100
GAMES_PER_VERSION = 3_000  # on the ladder
_ANCHOR = Seat("heuristic", built_in=True)
_LADDER = Terms(Rules(), Clock(), _ANCHOR, 1).group


def _wait_for(condition: Callable[[], object]) -> float:
    start = time.perf_counter()
    while not condition():
        time.sleep(0.1)
    return time.perf_counter() - start


def _milliseconds(call: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        call()
        return 1000 * (time.perf_counter() - start)

    return statistics.median(once() for _ in range(11))


def _plan(bots: int, games: int, **fields: object) -> pb.TournamentPlan:
    names = [f"bot-{number}" for number in range(bots)]
    return pb.TournamentPlan(
        name="bench", format="round-robin", games_per_pairing=games, entrants=names, **fields
    )


def weekend(server: LocalServer, bots: int, games: int, at_once: int) -> Iterator[Figure]:
    """Each bot is `lost-cities bot run heuristic`."""
    plan = _plan(bots, games)
    with ExitStack() as stack:
        stub = TournamentsStub(stack.enter_context(connect(server.address, server.operator_token)))
        for token in stub.Enrol(pb.EnrolRequest(names=plan.entrants)).tokens:
            command = [sys.executable, "-m", "lost_cities", "bot", "run", "heuristic"]
            command += ["--server", server.address, "--token", token, "--at-once", str(at_once)]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            stack.callback(stack.enter_context(subprocess.Popen(command, **quiet)).kill)
        _wait_for(lambda: all(bot.online for bot in stub.PreviewTournament(plan).entrants))
        forecast = stub.PreviewTournament(plan).estimate.at_once
        referee = psutil.Process(server.pid)
        before = sum(referee.cpu_times()[:2])
        ref = pb.TournamentRef(tournament=stub.StartTournament(plan).id)
        playing = _wait_for(lambda: stub.GetTournament(ref).state == "finished")
        spent = sum(referee.cpu_times()[:2]) - before
        lag = _wait_for(lambda: not stub.GetTournament(ref).luck_pending)
        report = stub.GetStandings(ref)
    played = report.tournament.finished
    name = f"{bots} remote bots, {played:,} games, {at_once} at once each"
    yield Figure(name, playing / 60, "minutes", most=10)
    yield Figure("  as estimated beforehand", forecast / 60, "minutes")
    yield Figure("  the server's CPU", 1000 * spent / played, "ms a game")
    yield Figure("  forfeits", sum(row.forfeits for row in report.standings), "games", most=0)
    yield Figure("  until all luck was measured, a further", lag / 60, "minutes")


def _tournament_outcomes(id: str, games: int) -> Iterator[Outcome]:
    pairs = [(derived_id(id, 1, *pair), pair) for pair in itertools.combinations(range(BOTS), 2)]
    for number, (match, pair) in zip(range(games), itertools.cycle(pairs)):
        seats = Seat(f"bot-{pair[0]}"), Seat(f"bot-{pair[1]}")
        yield _outcome(f"{match}-{number // len(pairs)}", match, id, seats)


def _ladder_outcomes(games: int) -> Iterator[Outcome]:
    """Every bot brings out new versions all the time."""
    for number in range(games):
        seats = tuple(
            Seat(f"bot-{bot}", False, str((2 * number // BOTS + 100 * bot) // GAMES_PER_VERSION))
            if bot < BOTS
            else _ANCHOR
            for bot in random.sample(range(BOTS + 1), 2)
        )
        yield _outcome(f"ladder-{number}", "", _LADDER, seats)


def _outcome(game: str, match: str, group: str, seats: tuple[Seat, ...]) -> Outcome:
    scores = random.randrange(0, 150, 2), random.randrange(1, 150, 2)
    return Outcome(game, match, group, seats, int(scores[1] > scores[0]), Reason.COMPLETED, scores)


def _file(server: LocalServer, outcomes: Iterator[Outcome]) -> None:
    script = "for _, o in ipairs(ARGV) do redis.call('XADD', KEYS[1], '*', 'o', o) end"
    with redis_of(server) as redis:
        while some := list(map(msgspec.json.encode, itertools.islice(outcomes, 2_000))):
            redis.eval(script, 1, keys.OUTCOMES, *some)


def tables(server: LocalServer, games: int) -> Iterator[Figure]:
    """Made-up results go into the stream that games end in; the server does the rest."""
    with connect(server.address, server.operator_token) as channel:
        stub, ladder = TournamentsStub(channel), LadderStub(channel)
        plan = _plan(BOTS, 10_000, clock={"join_seconds": 86_400})
        stub.Enrol(pb.EnrolRequest(names=plan.entrants))
        ref = pb.TournamentRef(tournament=stub.StartTournament(plan).id)
        stub.CancelTournament(ref)
        with redis_of(server) as redis:  # these games have no moves to find luck in
            redis.set(f"lc:claim:{ref.tournament}", "nobody")
        referee = psutil.Process(server.pid)
        before = sum(referee.cpu_times()[:2])
        _file(server, _tournament_outcomes(ref.tournament, games))
        _wait_for(lambda: stub.GetTournament(ref).finished == games)
        spent = sum(referee.cpu_times()[:2]) - before
        assert sum(row.games for row in stub.GetStandings(ref).standings) == 2 * games
        # Any change to a tournament makes the server work its tables out afresh.
        showing = _milliseconds(lambda: (stub.CancelTournament(ref), stub.GetStandings(ref)))
        yield Figure(f"Standings and crosstable over {games:,} games", showing, "ms", most=1000)
        yield Figure("  counting the games as they end", 1e6 * spent / games, "µs a game")

        ladder.StartLadder(StartLadderRequest())
        ladder.StopLadder(Empty())
        _file(server, _ladder_outcomes(games))
        _wait_for(lambda: ladder.GetLadder(Empty()).games >= games)
        versions = len(ladder.GetLadder(Empty()).ratings)
        showing = _milliseconds(lambda: ladder.GetLadder(Empty()))
        name = f"Ratings of {versions:,} versions over {games:,} games"
        yield Figure(name, showing, "ms", most=1000)
        yield Figure("  fitting them, in the background", _fitting_ms(server), "ms")


def _fitting_ms(server: LocalServer) -> float:
    with redis_of(server) as redis:
        tallies = redis.hgetall(f"lc:tally:totals:{_LADDER}")
    return _milliseconds(lambda: rate(tallies, _ANCHOR, Fitted()))


def on_new_server(measure: Callable[[LocalServer], Iterator[Figure]]) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, LocalServer(Path(folder)) as server:
        yield from measure(server)


def run() -> Iterator[Figure]:
    random.seed(0)
    for games in (100_000, 1_000_000):
        yield from on_new_server(partial(tables, games=games))
    yield from on_new_server(partial(weekend, bots=BOTS, games=GAMES_PER_PAIRING, at_once=64))
