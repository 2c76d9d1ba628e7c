"""The Matches service."""

from collections.abc import AsyncIterator

from lost_cities.matches.identities import Caller, Role
from lost_cities.matches.matches import clock_of
from lost_cities.matches.venue import Venue
from lost_cities.rpc.door import ANYONE, allow
from lost_cities.store.model import Clock
from lost_cities.v1 import matches_pb2 as pb
from lost_cities.wire.messages import deal_from_wire


def clock_from_wire(config: pb.ClockConfig) -> Clock:
    return clock_of(**{field.name: seconds for field, seconds in config.ListFields()})


class MatchService:
    descriptor = pb.DESCRIPTOR.services_by_name["Matches"]

    def __init__(self, venue: Venue) -> None:
        self._matches = venue.matches

    @allow(Role.BOT, Role.OPERATOR)
    async def CreateMatch(self, request: pb.CreateMatchRequest, caller: Caller) -> pb.Match:
        rules, seed = deal_from_wire(request.config, request.HasField("config"))
        names, clock = (request.first, request.second), clock_from_wire(request.clock)
        match_id = await self._matches.create(
            caller, names, request.games, rules, clock, seed, request.request_id
        )
        return await self._status(match_id)

    @allow(*ANYONE)
    async def GetMatch(self, request: pb.MatchRef, caller: Caller) -> pb.Match:
        return await self._status(request.match_id)

    @allow(Role.BOT, Role.OPERATOR)
    async def CancelMatch(self, request: pb.MatchRef, caller: Caller) -> pb.Match:
        await self._matches.cancel(caller, request.match_id)
        return await self._status(request.match_id)

    @allow(*ANYONE)
    async def GetRecord(self, request: pb.RecordRef, caller: Caller) -> pb.GameRecord:
        return pb.GameRecord(json=(await self._matches.record(caller, request.game_id)).to_json())

    @allow(*ANYONE)
    async def ListRecords(
        self, request: pb.ListRecordsRequest, caller: Caller
    ) -> AsyncIterator[pb.GameRecord]:
        if request.HasField("player"):
            records = self._matches.player_records(caller, request.player)
        else:
            records = self._matches.match_records(caller, request.match_id)
        async for record in records:
            yield pb.GameRecord(json=record.to_json())

    async def _status(self, match_id: str) -> pb.Match:
        match, progress, offline = await self._matches.status(match_id)
        return pb.Match(
            match_id=match.id,
            first=match.players[0].label,
            second=match.players[1].label,
            games=match.games,
            started=progress.started,
            finished=progress.finished,
            done=progress.done,
            offline=offline,
        )
