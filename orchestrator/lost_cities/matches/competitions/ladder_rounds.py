"""Pairs whoever is online, round by round, so that every player gets the same share of games."""

import asyncio
import random
from contextlib import suppress

from msgspec.structs import replace

from lost_cities.matches import dealing
from lost_cities.matches.competitions.bench import is_benched
from lost_cities.matches.competitions.desk import Desk
from lost_cities.matches.competitions.rater import ANCHOR_RATING
from lost_cities.matches.identities import OPERATOR
from lost_cities.matches.refusal import RefusalError
from lost_cities.store.books import Writes
from lost_cities.store.ladder import Round, Terms
from lost_cities.store.matches import MatchStore
from lost_cities.store.model import Match, Seat
from lost_cities_engine import InputError
from lost_cities_engine.arena.pairings import ladder_round

_POLL_SECONDS = 0.5
_SHORTEST_ROUND_SECONDS = 1
_UNRATED = (ANCHOR_RATING, 300.0)
_SETTLED_GAMES = 1_000  # with no bot online, built-ins stop playing each other at this many

_Pairs = dict[str, tuple[Seat, Seat]]


class LadderRounds:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._store, self._rng = desk, desk.ladder, random.Random()

    async def run(self) -> None:
        while True:
            if terms := await self._store.terms():
                await self._keep_going(terms, await self._store.round())
            await asyncio.sleep(_POLL_SECONDS)

    async def _keep_going(self, terms: Terms, last: Round) -> None:
        desk = self._desk
        due = terms.running and desk.time.now >= last.next_at
        if not due and not last.matches:
            return
        bots = await self._available_bots()
        unfinished = await self._unfinished(last.matches, bots)
        following, matches = replace(last, matches=unfinished), []
        if due:
            per_second = terms.games_per_hour / 3600
            games = 2 * int(1 + per_second * _SHORTEST_ROUND_SECONDS / 2)
            conditions = games, terms.rules, terms.clock, OPERATOR.name
            pairs = await self._pair(terms, bots, unfinished)
            matches = [
                Match(id, pair, *conditions, group=terms.group) for id, pair in pairs.items()
            ]
            next_at = desk.time.now + round(1000 * games / per_second)
            following = Round(last.number + 1, next_at, unfinished | pairs)

        async def change(writes: Writes) -> None:
            if (await self._store.terms(), await self._store.round()) == (terms, last):
                await MatchStore(writes).add(matches, desk.time.now)
                self._store.save_round(writes, following)

        if following != last:
            await desk.books.revise(change)

    async def _available_bots(self) -> dict[str, str]:
        """With their versions. A running tournament has first call on its entrants."""
        desk = self._desk
        names = set(await desk.presence.online(desk.time.now))
        for tournament, _, _ in await desk.tournaments.entries(await desk.tournaments.running()):
            names -= {
                s.name for n, s in enumerate(tournament.seats) if n not in tournament.withdrawn
            }
        bots = await desk.presence.survey(list(names))
        forms = await self._store.forms(list(names))
        versions = {name: bot.declared.version for name, bot in bots.items()}
        return {name: v for name, v in versions.items() if not is_benched(forms[name], v)}

    async def _unfinished(self, matches: _Pairs, bots: dict[str, str]) -> _Pairs:
        """A bot that has left is let off the games that have not begun."""
        store = self._desk.matches.store
        progress = dict(zip(matches, await store.progress(list(matches)), strict=True))
        await store.close(
            [
                id
                for id, pair in matches.items()
                if progress[id].open and not all(s.built_in or s.name in bots for s in pair)
            ]
        )
        return {id: pair for id, pair in matches.items() if not progress[id].done}

    async def _pair(self, terms: Terms, bots: dict[str, str], unfinished: _Pairs) -> _Pairs:
        # A built-in can play any number of games, so a slow opponent does not hold it back.
        busy = {
            seat.name
            for pair in unfinished.values()
            for seat in pair
            if not seat.built_in or all(other.built_in for other in pair)
        }
        field = [Seat(name, False, version) for name, version in bots.items()]
        field = [seat for seat in field + await self._built_ins(terms) if seat.name not in busy]
        rated = {(p.name, p.version): p for p in (await self._store.fitted(terms.group)).players}
        known = [rated.get((seat.name, seat.version)) for seat in field]
        if not bots and all(player and player.games >= _SETTLED_GAMES for player in known):
            return {}
        ratings = [(p.rating, p.standard_error) if p else _UNRATED for p in known]
        pairs = ladder_round(ratings, self._rng)
        return {dealing.new_id(): (field[first], field[second]) for first, second in pairs}

    async def _built_ins(self, terms: Terms) -> list[Seat]:
        seats = {terms.anchor}
        for name in await self._desk.built_ins.names():
            with suppress(InputError, RefusalError):  # it cannot play these rules, or has retired
                seats.add(await self._desk.built_ins.seat(name, terms.rules))
        return list(seats)
