"""Pairs each Swiss round once the last is over, and declares tournaments finished."""

import asyncio

from lost_cities.matches.competitions import schedule
from lost_cities.matches.competitions.desk import POLL_SECONDS, Desk
from lost_cities.matches.competitions.scorekeeper import Scorekeeper
from lost_cities.store.books import Writes
from lost_cities.store.tournaments import Pairing, State, Tournament
from lost_cities_engine.arena.pairings import Pair, swiss_round
from lost_cities_engine.arena.standings import standings

_MATCHES_AT_ONCE = 128


class Director:
    def __init__(self, desk: Desk, scorekeeper: Scorekeeper) -> None:
        self._desk, self._scorekeeper = desk, scorekeeper
        self._unfinished: dict[str, tuple[int, list[str]]] = {}  # matches, as of a revision

    async def run(self) -> None:
        store = self._desk.tournaments
        while True:
            running = await store.running()
            self._unfinished = {id: v for id, v in self._unfinished.items() if id in running}
            for id in running:
                tournament = await store.get(id)
                if tournament.state is State.RUNNING and await self._round_is_over(tournament):
                    await self._move_on(tournament)
            await asyncio.sleep(POLL_SECONDS)

    async def _round_is_over(self, tournament: Tournament) -> bool:
        revision, ids = self._unfinished.get(tournament.id, (0, []))
        if revision != tournament.revision:
            ids = schedule.match_ids(await self._desk.tournaments.pairings(tournament.id))
            self._unfinished[tournament.id] = tournament.revision, ids
        while some := ids[-_MATCHES_AT_ONCE:]:
            if not all(match.done for match in await self._desk.matches.store.progress(some)):
                return False
            del ids[-_MATCHES_AT_ONCE:]
        return True

    async def _move_on(self, seen: Tournament) -> None:
        desk = self._desk
        await self._scorekeeper.catch_up()
        pairings = await desk.tournaments.pairings(seen.id)
        pairs: list[Pair] = []
        if seen.round < seen.plan.round_count and len(seen.seats) - len(seen.withdrawn) > 1:
            tallies = await desk.tallies.encoded(seen.id)
            pairs = await desk.backroom.do(_pair_next_round, seen, pairings, tallies)

        async def change(writes: Writes) -> None:
            tournament = await desk.tournaments.get(seen.id)
            if tournament.revision != seen.revision:  # another server, or the operator, was first
                return
            added = schedule.next_round(tournament, pairs) if pairs else []
            await schedule.open_matches(desk, writes, tournament, added)
            tournament.state = State.RUNNING if pairs else State.FINISHED
            tournament.games = await schedule.expected_games(desk, tournament, pairings + added)
            desk.tournaments.save(writes, tournament, pairings + added)

        await desk.books.revise(change)


def _pair_next_round(
    tournament: Tournament, pairings: list[Pairing], tallies: dict[bytes, bytes]
) -> list[Pair]:
    plan = tournament.plan
    table = standings(plan, schedule.meetings(pairings, tallies), tournament.withdrawn)
    points = {plan.entrants.index(row.name): row.points for row in table if not row.withdrawn}
    earlier = list({(p.round, frozenset((p.first, p.second))) for p in pairings})  # replays once
    return swiss_round(
        points,
        [(min(pair), max(pair)) for _, pair in earlier],
        plan.round_count - tournament.round,
        f"{tournament.id} {tournament.round}",
    )
