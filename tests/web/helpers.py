import json
import re

from lost_cities.v1 import tournaments_pb2
from lost_cities.v1.identities_pb2 import IdentityRef
from lost_cities.v1.identities_pb2_grpc import IdentitiesStub
from lost_cities.v1.tournaments_pb2_grpc import TournamentsStub
from tests.support.servers import unique

JSON = {"accept": "application/json"}


def embedded(response, name="setup"):
    """What a page hands to its script."""
    return json.loads(re.search(f'json" id="{name}">(.*?)</script>', response.text)[1])


async def new_table(visitor, **choice):
    response = await visitor.post("/play", data={"opponent": "discard-only"} | choice)
    assert response.status_code == 303, response.text
    return response.headers["location"]


async def new_tournament(operator, *entrants, name=None, games=2):
    plan = tournaments_pb2.TournamentPlan(
        name=name or unique("cup"),
        format="round-robin",
        games_per_pairing=games,
        entrants=entrants,
        clock={"move_seconds": 600, "join_seconds": 600},
    )
    return (await operator.stub(TournamentsStub).StartTournament(plan)).id


async def live_game(server, dial, name=None, opponent="heuristic"):
    """A new bot's stream and its first turn, in a match game that waits for it."""
    name = name or unique("slow")
    bot = dial(server, server.issue(name))
    stream = await bot.stream(max_games=2)
    await bot.match(name, opponent, move_seconds=600)
    return bot, stream, await stream.turn()


async def revoke(operator, name):
    await operator.stub(IdentitiesStub).RevokeToken(IdentityRef(name=name))


async def events(response):
    """The data of each message of a feed."""
    lines = []
    async for line in response.aiter_lines():
        assert line != "event: problem"
        if line.startswith("data: "):
            lines.append(line.removeprefix("data: "))
        elif lines and not line:
            yield "\n".join(lines)
            lines = []
