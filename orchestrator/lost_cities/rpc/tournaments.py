"""The Tournaments service. Its messages have the fields of the structs that they carry."""

import asyncio
from collections.abc import AsyncIterator

from msgspec import to_builtins

from lost_cities.matches.identities import Caller, Role
from lost_cities.matches.refusal import RefusalError
from lost_cities.matches.venue import Venue
from lost_cities.rpc.door import ANYONE, allow
from lost_cities.rpc.matches import clock_from_wire
from lost_cities.v1 import tournaments_pb2 as pb
from lost_cities.v1.lost_cities_pb2 import GameConfig
from lost_cities.v1.matches_pb2 import GameRecord
from lost_cities.wire.messages import deal_from_wire
from lost_cities_engine import InputError, Rules
from lost_cities_engine.arena.plan import MAX_ENTRANTS, Format, Plan


def rated_rules(config: GameConfig, present: bool) -> Rules:
    rules, seed = deal_from_wire(config, present)
    if seed is not None:
        raise InputError("config: rated games are always dealt afresh, so they take no seed")
    return rules


class TournamentService:
    descriptor = pb.DESCRIPTOR.services_by_name["Tournaments"]

    def __init__(self, venue: Venue) -> None:
        self._identities = venue.identities
        self._tournaments, self._reports = venue.office.tournaments, venue.office.reports

    @allow(Role.OPERATOR)
    async def Enrol(self, request: pb.EnrolRequest, caller: Caller) -> pb.Enrolment:
        if len(request.names) > MAX_ENTRANTS:
            raise InputError(f"at most {MAX_ENTRANTS} teams can be enrolled at a time")
        for name in request.names:
            try:
                await self._identities.check_name(name)
            except InputError as error:
                raise InputError(f"{name[:80]!r}: {error}") from None
        return pb.Enrolment(tokens=[await self._token_if_new(name) for name in request.names])

    @allow(Role.OPERATOR)
    async def PreviewTournament(
        self, request: pb.TournamentPlan, caller: Caller
    ) -> pb.TournamentPreview:
        preview = await self._tournaments.preview(_plan(request), clock_from_wire(request.clock))
        return pb.TournamentPreview(**to_builtins(preview))

    @allow(Role.OPERATOR)
    async def StartTournament(self, request: pb.TournamentPlan, caller: Caller) -> pb.Tournament:
        id = await self._tournaments.start(_plan(request), clock_from_wire(request.clock))
        return await self._summary(id)

    @allow(Role.OPERATOR)
    async def PauseTournament(self, request: pb.TournamentRef, caller: Caller) -> pb.Tournament:
        await self._tournaments.pause(request.tournament)
        return await self._summary(request.tournament)

    @allow(Role.OPERATOR)
    async def ResumeTournament(self, request: pb.TournamentRef, caller: Caller) -> pb.Tournament:
        await self._tournaments.resume(request.tournament)
        return await self._summary(request.tournament)

    @allow(Role.OPERATOR)
    async def CancelTournament(self, request: pb.TournamentRef, caller: Caller) -> pb.Tournament:
        await self._tournaments.cancel(request.tournament)
        return await self._summary(request.tournament)

    @allow(Role.OPERATOR)
    async def WithdrawEntrant(
        self, request: pb.WithdrawEntrantRequest, caller: Caller
    ) -> pb.Tournament:
        await self._tournaments.withdraw(request.tournament, request.entrant)
        return await self._summary(request.tournament)

    @allow(Role.OPERATOR)
    async def VoidGames(self, request: pb.VoidGamesRequest, caller: Caller) -> pb.Tournament:
        await self._tournaments.void(request.tournament, request.game_ids)
        return await self._summary(request.tournament)

    @allow(*ANYONE)
    async def ListTournaments(
        self, request: pb.ListTournamentsRequest, caller: Caller
    ) -> pb.TournamentList:
        return pb.TournamentList(tournaments=to_builtins(await self._reports.newest(request.start)))

    @allow(*ANYONE)
    async def GetTournament(self, request: pb.TournamentRef, caller: Caller) -> pb.Tournament:
        return await self._summary(request.tournament)

    @allow(*ANYONE)
    async def GetStandings(self, request: pb.TournamentRef, caller: Caller) -> pb.Standings:
        report = await self._reports.report(request.tournament)
        return await asyncio.to_thread(lambda: pb.Standings(**to_builtins(report)))

    @allow(*ANYONE)
    async def ListTournamentGames(
        self, request: pb.ListTournamentGamesRequest, caller: Caller
    ) -> pb.TournamentGames:
        page = await self._reports.games(request.tournament, request.start, oldest_first=True)
        return pb.TournamentGames(**to_builtins(page))

    @allow(*ANYONE)
    async def ListTournamentRecords(
        self, request: pb.TournamentRef, caller: Caller
    ) -> AsyncIterator[GameRecord]:
        async for record in self._reports.records(request.tournament, caller.name):
            yield GameRecord(json=record.to_json())

    async def _summary(self, ref: str) -> pb.Tournament:
        return pb.Tournament(**to_builtins(await self._reports.summary(ref)))

    async def _token_if_new(self, name: str) -> str:
        try:
            return await self._identities.issue(name)
        except RefusalError:
            return ""


def _plan(request: pb.TournamentPlan) -> Plan:
    return Plan(
        request.name,
        Format.named(request.format),
        request.games_per_pairing,
        tuple(request.entrants),
        tuple(request.challengers),
        request.rounds if request.HasField("rounds") else None,
        rated_rules(request.config, request.HasField("config")),
    )
