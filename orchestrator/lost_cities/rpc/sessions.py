"""The LostCities service."""

from lost_cities.matches.identities import Caller
from lost_cities.matches.venue import Venue
from lost_cities.rpc.door import ANYONE, allow
from lost_cities.store.model import Game
from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities.wire.encode import Encoder
from lost_cities.wire.messages import deal_from_wire, result_to_wire


def labels(game: Game, seat: int) -> tuple[str, str, str, str]:
    """The texts of an observation, as Encoder takes them."""
    opponent = game.seats[1 - seat].label if game.seats else ""
    return game.session_id, opponent, game.deal_hash, game.id if game.deal_hash else ""


class SessionService:
    descriptor = pb.DESCRIPTOR.services_by_name["LostCities"]

    def __init__(self, venue: Venue) -> None:
        self._sessions, self._encoder = venue.sessions, Encoder()

    @allow(*ANYONE)
    async def NewGame(self, request: pb.NewGameRequest, caller: Caller) -> bytes:
        rules, seed = deal_from_wire(request.config, request.HasField("config"))
        game, seat = await self._sessions.new(
            caller, request.session_id, rules, seed, request.opponent, request.seat
        )
        return self._observation(game, seat)

    @allow(*ANYONE)
    async def GetObservation(self, request: pb.SessionRef, caller: Caller) -> bytes:
        game, seat = await self._sessions.observe(caller, request.session_id, _observer(request))
        return self._observation(game, seat)

    @allow(*ANYONE)
    async def ApplyAction(self, request: pb.ApplyActionRequest, caller: Caller) -> bytes:
        version, actions = request.expected_state_version, (request.action_id,)
        game, seat = await self._sessions.act(
            caller, request.session_id, version, actions, _observer(request)
        )
        reply = self._observation(game, seat, pb.StepResult.OBSERVATION_FIELD_NUMBER)
        if not game.over:
            return reply
        scores = {0: game.state.score(0), 1: game.state.score(1)}
        reward = scores[seat] - scores[1 - seat]
        ending = pb.StepResult(reward=reward, terminal=True, final_scores=scores)
        return reply + ending.SerializeToString(deterministic=True)

    @allow(*ANYONE)
    async def EndSession(self, request: pb.SessionRef, caller: Caller) -> bytes:
        await self._sessions.end(caller, request.session_id)
        return b""

    def _observation(self, game: Game, seat: int, field: int = 0) -> bytes:
        result = (
            result_to_wire(game.result, game.secret).SerializeToString() if game.result else None
        )
        self._encoder.observation(game.state.view(seat), labels(game, seat), result, field)
        return self._encoder.take()


def _observer(request: pb.SessionRef | pb.ApplyActionRequest) -> int | None:
    return request.observer_player if request.HasField("observer_player") else None
