"""The other seat in a drill. Holding it lets the drill choose the moment of each fault."""

from contextlib import suppress

import grpc

from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities.v1.lost_cities_pb2_grpc import LostCitiesStub
from lost_cities.v1.play_pb2 import Hello
from lost_cities.v1.play_pb2_grpc import BotsStub

_JOIN_POLL_SECONDS = 0.5


class Partner:
    """Has seat 0 in one match game, and only ever discards."""

    def __init__(self, channel: grpc.Channel, game_id: str) -> None:
        self._games, self._bots = LostCitiesStub(channel), BotsStub(channel)
        self._ref = pb.SessionRef(session_id=game_id)

    def game_has_started(self) -> bool:
        """Be online for a moment, since a game starts only when both of its bots are."""
        with suppress(grpc.RpcError):
            self._bots.WaitForTurn(Hello(), timeout=_JOIN_POLL_SECONDS)
            self.look()
            return True
        return False

    def look(self) -> pb.GameObservation:
        return self._games.GetObservation(self._ref, wait_for_ready=True)

    def take_turn(self) -> int:
        """Gives the version that the game is left at."""
        seen = self.look()
        while seen.legal_actions.actions:
            kinds = (pb.ACTION_KIND_DISCARD_CARD, pb.ACTION_KIND_DRAW_DECK)
            action = next(one for one in seen.legal_actions.actions if one.kind in kinds)
            request = pb.ApplyActionRequest(
                session_id=seen.session_id,
                action_id=action.id,
                expected_state_version=seen.state_version,
            )
            seen = self._games.ApplyAction(request).observation
        return seen.state_version

    def resign(self) -> None:
        self._games.EndSession(self._ref)
