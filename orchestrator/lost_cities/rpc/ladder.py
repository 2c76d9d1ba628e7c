"""The Ladder service."""

from google.protobuf.empty_pb2 import Empty
from msgspec import to_builtins
from msgspec.structs import asdict

from lost_cities.matches.identities import Caller, Role
from lost_cities.matches.venue import Venue
from lost_cities.rpc.door import ANYONE, allow
from lost_cities.rpc.matches import clock_from_wire
from lost_cities.rpc.tournaments import rated_rules
from lost_cities.v1 import ladder_pb2 as pb
from lost_cities.v1.identities_pb2 import IdentityRef


class LadderService:
    descriptor = pb.DESCRIPTOR.services_by_name["Ladder"]

    def __init__(self, venue: Venue) -> None:
        self._ladder = venue.office.ladder

    @allow(Role.OPERATOR)
    async def StartLadder(self, request: pb.StartLadderRequest, caller: Caller) -> pb.LadderBoard:
        await self._ladder.start(
            rated_rules(request.config, True) if request.HasField("config") else None,
            clock_from_wire(request.clock) if request.HasField("clock") else None,
            request.anchor if request.HasField("anchor") else None,
            request.games_per_hour if request.HasField("games_per_hour") else None,
        )
        return await self._board()

    @allow(Role.OPERATOR)
    async def StopLadder(self, request: Empty, caller: Caller) -> pb.LadderBoard:
        await self._ladder.stop()
        return await self._board()

    @allow(Role.OPERATOR)
    async def Unbench(self, request: IdentityRef, caller: Caller) -> pb.LadderBoard:
        await self._ladder.unbench(request.name)
        return await self._board()

    @allow(*ANYONE)
    async def GetLadder(self, request: Empty, caller: Caller) -> pb.LadderBoard:
        return await self._board()

    @allow(*ANYONE)
    async def GetRatingHistory(self, request: IdentityRef, caller: Caller) -> pb.RatingHistory:
        points = await self._ladder.history(request.name)
        return pb.RatingHistory(points=(pb.RatingPoint(**asdict(point)) for point in points))

    async def _board(self) -> pb.LadderBoard:
        return pb.LadderBoard(**to_builtins(await self._ladder.board()))
