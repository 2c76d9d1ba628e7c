"""Counts each finished game once: the totals and the cursor move in the same write."""

import asyncio
from collections import defaultdict
from functools import partial

import msgspec

from lost_cities.matches.competitions.bench import note_game
from lost_cities.matches.competitions.desk import POLL_SECONDS, Desk
from lost_cities.store.books import Writes
from lost_cities.store.ladder import GROUP_PREFIX
from lost_cities.store.model import Outcome
from lost_cities_engine.arena.totals import Totals
from lost_cities_engine.game.result import Reason, Result

_BATCH = 256  # a few milliseconds of the event loop


def first_players_seat(game_id: str) -> int:
    """A match's totals are from its first player's side."""
    return int(game_id.rpartition("-")[2]) % 2


class Scorekeeper:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    async def run(self) -> None:
        while True:
            await self.catch_up()
            await asyncio.sleep(POLL_SECONDS)

    async def catch_up(self) -> None:
        """Return once every game that had ended by the call has been counted."""
        desk = self._desk
        while True:
            cursor = await desk.tallies.cursor()
            batch = await desk.games.outcomes(cursor, _BATCH)
            if not batch:
                return
            if await desk.books.revise(partial(self._count, cursor, batch)) and len(batch) < _BATCH:
                return

    async def _count(self, cursor: str, batch: list[tuple[str, Outcome]], writes: Writes) -> bool:
        if await self._desk.tallies.cursor() != cursor:
            return False
        groups: dict[str, list[Outcome]] = defaultdict(list)
        for _, outcome in batch:
            groups[outcome.group].append(outcome)
        for group, outcomes in groups.items():
            if group.startswith(GROUP_PREFIX):
                await self._count_for_ladder(writes, group, outcomes)
            elif group:
                await self._count_for_tournament(writes, group, outcomes)
        await self._note_form(writes, [o for _, o in batch if o.group.startswith(GROUP_PREFIX)])
        self._desk.tallies.advance(writes, batch[-1][0])
        return True

    async def _count_for_tournament(self, writes: Writes, id: str, outcomes: list[Outcome]) -> None:
        parts = defaultdict(list)
        for outcome in outcomes:
            parts[outcome.match_id].append(_totals(outcome, first_players_seat(outcome.game_id)))
        await self._desk.tallies.add(writes, id, parts)
        self._desk.tournaments.list_games(writes, id, [outcome.game_id for outcome in outcomes])

    async def _count_for_ladder(self, writes: Writes, group: str, outcomes: list[Outcome]) -> None:
        # Nobody agreed to a ladder game, so being away for one says nothing of a bot's strength.
        rated = [outcome for outcome in outcomes if outcome.reason is not Reason.NO_SHOW]
        parts = defaultdict(list)
        for outcome in rated:
            players = [(seat.name, seat.version) for seat in outcome.seats]
            key = msgspec.json.encode(sorted(players)).decode()
            parts[key].append(_totals(outcome, players.index(min(players))))
        await self._desk.tallies.add(writes, group, parts)
        self._desk.ladder.count(writes, group, len(rated))

    async def _note_form(self, writes: Writes, outcomes: list[Outcome]) -> None:
        names = {seat.name for outcome in outcomes for seat in outcome.seats if not seat.built_in}
        forms = await self._desk.ladder.forms(list(names))
        for outcome in outcomes:
            for number, seat in enumerate(outcome.seats):
                if not seat.built_in:
                    forms[seat.name] = note_game(forms[seat.name], outcome, number)
        self._desk.ladder.save_forms(writes, forms)


def _totals(outcome: Outcome, seat: int) -> Totals:
    return Totals.of_game(Result(outcome.winner, outcome.reason, outcome.scores), seat)
