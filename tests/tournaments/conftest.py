import asyncio
from contextlib import aclosing

import pytest

from lost_cities.sdk.python_bot import PythonPlayer
from lost_cities.sdk.runner import Runner
from lost_cities.v1 import tournaments_pb2 as pb
from lost_cities.v1.ladder_pb2_grpc import LadderStub
from lost_cities.v1.tournaments_pb2_grpc import TournamentsStub
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.game.record import Record
from tests.support.servers import unique
from tests.support.waiting import eventually


class Operator:
    def __init__(self, client):
        self.calls, self.ladder = client.stub(TournamentsStub), client.stub(LadderStub)

    async def start(self, *entrants, games=2, format="round-robin", **fields):
        plan = {"name": unique("cup"), "format": format, "entrants": entrants} | fields
        started = await self.calls.StartTournament(
            pb.TournamentPlan(games_per_pairing=games, **plan)
        )
        return pb.TournamentRef(tournament=started.id)

    async def until(self, ref, condition):
        async def holds():
            return condition(await self.calls.GetTournament(ref, wait_for_ready=True))

        await eventually(holds)
        return await self.calls.GetStandings(ref)

    async def finished(self, ref):
        return await self.until(ref, lambda t: t.state == "finished" and not t.luck_pending)

    async def records(self, ref):
        return [Record.from_json(r.json) async for r in self.calls.ListTournamentRecords(ref)]

    async def void(self, ref, *game_ids):
        request = pb.VoidGamesRequest(tournament=ref.tournament, game_ids=game_ids)
        return await self.calls.VoidGames(request)

    async def withdraw(self, ref, name):
        request = pb.WithdrawEntrantRequest(tournament=ref.tournament, entrant=name)
        return await self.calls.WithdrawEntrant(request)


@pytest.fixture
def operate(dial):
    return lambda server, token=None: Operator(dial(server, token or server.operator_token))


@pytest.fixture
def operator(operate, server):
    return operate(server)


@pytest.fixture
async def run_bot():
    """`run_bot(server, token, a built-in's name or a function)` plays until the test ends."""
    tasks = []

    async def play(runner):
        async with aclosing(runner.results()) as results:
            async for _ in results:
                pass

    def run_bot(server, token, bot="heuristic", **options):
        player = built_in(bot) if isinstance(bot, str) else PythonPlayer(bot)
        options.setdefault("max_games", 8)
        tasks.append(asyncio.create_task(play(Runner(player, token, server.address, **options))))

    yield run_bot
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
