"""What an operator does to a tournament. Each change is atomic, and safe to repeat."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Sequence

import msgspec

from lost_cities.matches import dealing
from lost_cities.matches.competitions import schedule
from lost_cities.matches.competitions.desk import Desk
from lost_cities.matches.competitions.estimate import Estimate, estimate
from lost_cities.matches.competitions.luck import pin_critic
from lost_cities.matches.competitions.reports import Entrant, entrants
from lost_cities.matches.competitions.scorekeeper import Scorekeeper, first_players_seat
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.store.books import Writes
from lost_cities.store.matches import MatchStore
from lost_cities.store.model import Clock, Game, Seat
from lost_cities.store.tournaments import Pairing, State, Tournament
from lost_cities_engine import InputError
from lost_cities_engine.arena.pairings import fixed_pairs, swiss_round
from lost_cities_engine.arena.plan import Format, Plan
from lost_cities_engine.arena.totals import Totals

MAX_VOIDED_AT_ONCE = 1_000
_UNDER_WAY = (State.RUNNING, State.PAUSED)

_Change = Callable[[Writes, Tournament, list[Pairing]], Awaitable[None]]


class Preview(msgspec.Struct, frozen=True):
    entrants: list[Entrant]
    rounds: int
    games: int
    estimate: Estimate


class Tournaments:
    def __init__(self, desk: Desk, scorekeeper: Scorekeeper) -> None:
        self._desk, self._scorekeeper = desk, scorekeeper

    async def preview(self, plan: Plan, clock: Clock) -> Preview:
        """Check the plan, and start nothing."""
        field = await entrants(self._desk, plan, await self._seats(plan))
        places = [None if entrant.built_in else entrant.max_games or 1 for entrant in field]
        games = plan.pairing_count * plan.games_per_pairing
        duration = await asyncio.to_thread(estimate, plan, clock, places)
        return Preview(field, plan.round_count, games, duration)

    async def start(self, plan: Plan, clock: Clock) -> str:
        """Its id. If the same plan is under way already, that one's."""
        desk, seats = self._desk, await self._seats(plan)
        critic, luck_note = await pin_critic(desk, plan.rules)
        id = dealing.new_id()
        if plan.format is Format.SWISS:
            level = dict.fromkeys(range(len(seats)), 0.0)
            pairs = await desk.backroom.do(swiss_round, level, [], 1, id)
        else:
            pairs = await asyncio.to_thread(fixed_pairs, plan)

        async def change(writes: Writes) -> str:
            if latest := await desk.tournaments.latest_named(plan.name):
                other = await desk.tournaments.get(latest)
                if other.state in _UNDER_WAY and (other.plan, other.clock) != (plan, clock):
                    message = "name: a different tournament of that name is under way"
                    raise RefusalError(Why.ALREADY_EXISTS, f"{message}; cancel it, or rename this")
                if other.state in _UNDER_WAY or latest == id:
                    return latest
            tournament = Tournament(id, plan, clock, seats, time.time(), critic, luck_note)
            pairings = await asyncio.to_thread(schedule.next_round, tournament, pairs)
            tournament.games = await schedule.expected_games(desk, tournament, pairings)
            await schedule.open_matches(desk, writes, tournament, pairings)
            desk.tournaments.save(writes, tournament, pairings)
            return id

        return await desk.books.revise(change)

    async def pause(self, ref: str) -> None:
        """Games under way are played out."""
        await self._stop(ref, State.PAUSED)

    async def cancel(self, ref: str) -> None:
        """Games under way are played out, and the standings stay."""
        await self._stop(ref, State.CANCELLED)

    async def resume(self, ref: str) -> None:
        async def change(writes: Writes, tournament: Tournament, pairings: list[Pairing]) -> None:
            _check_under_way(tournament)
            tournament.state = State.RUNNING
            still_on = (p for p in pairings if not schedule.is_called_off(tournament, p))
            await MatchStore(writes).reopen(schedule.match_ids(still_on), self._desk.time.now)

        await self._revise(ref, change)

    async def withdraw(self, ref: str, name: str) -> None:
        async def change(writes: Writes, tournament: Tournament, pairings: list[Pairing]) -> None:
            if name not in tournament.plan.entrants:
                raise RefusalError(Why.NOT_FOUND, f"{name[:80]!r} is not among the entrants")
            entrant = tournament.plan.entrants.index(name)
            if entrant not in tournament.withdrawn:
                _check_under_way(tournament)
                tournament.withdrawn += (entrant,)
                off = (p for p in pairings if schedule.is_called_off(tournament, p))
                await MatchStore(writes).close(schedule.match_ids(off))

        await self._revise(ref, change)

    async def void(self, ref: str, game_ids: Sequence[str]) -> None:
        """Stop the games from counting, and replay them from the same seats on fresh deals."""
        desk = self._desk
        games = await self._finished_games(ref, game_ids)
        await self._scorekeeper.catch_up()

        async def change(writes: Writes, tournament: Tournament, pairings: list[Pairing]) -> None:
            marks = await desk.tournaments.marks(tournament.id, [game.id for game in games])
            if not (counted := [game for game in games if not marks[game.id][0]]):
                return
            parts = defaultdict(list)
            for game in counted:
                assert game.result is not None
                seat, luck = first_players_seat(game.id), marks[game.id][1]
                parts[game.match_id].append(Totals.of_game(game.result, seat).negated())
                if luck is not None:
                    parts[game.match_id].append(Totals.of_luck(game.result, seat, luck).negated())
            await desk.tallies.add(writes, tournament.id, parts)
            desk.tournaments.void(writes, tournament.id, [game.id for game in counted])
            tournament.voided += len(counted)
            if tournament.state is not State.CANCELLED:
                await self._replay(writes, tournament, pairings, counted)

        await self._revise(ref, change)

    async def _replay(
        self, writes: Writes, tournament: Tournament, pairings: list[Pairing], games: list[Game]
    ) -> None:
        by_match = {pairing.match_id: pairing for pairing in pairings}
        owed: Counter[tuple[int, int, int]] = Counter()  # by round, and the entrants in seat order
        for game in games:
            if not schedule.is_called_off(tournament, p := by_match[game.match_id]):
                swapped = first_players_seat(game.id)
                owed[(p.round, p.second, p.first) if swapped else (p.round, p.first, p.second)] += 1
        replays: list[Pairing] = []
        for round, first, second in list(owed):
            # A match alternates seats, so it can take one more of these than of their mirror.
            while own := owed[round, first, second]:
                mirrored = min(own, owed[round, second, first])
                own = min(own, mirrored + 1)
                owed.subtract({(round, first, second): own, (round, second, first): mirrored})
                match_id = dealing.derived_id(tournament.id, "replay", len(pairings) + len(replays))
                replays.append(Pairing(round, first, second, own + mirrored, match_id))
        pairings += replays
        await schedule.open_matches(self._desk, writes, tournament, replays)
        if tournament.state is State.PAUSED:
            await MatchStore(writes).close(schedule.match_ids(replays))
        elif replays:
            tournament.state = State.RUNNING

    async def _finished_games(self, ref: str, game_ids: Sequence[str]) -> list[Game]:
        if not 1 <= len(game_ids) <= MAX_VOIDED_AT_ONCE:
            raise InputError(f"give 1 to {MAX_VOIDED_AT_ONCE:,} games at a time")
        id = (await schedule.find(self._desk, ref)).tournament.id
        found = await self._desk.games.load_ids(list(filter(dealing.is_server_id, game_ids)))
        games = {game.id: game for game in found if game.group == id}
        for game_id in game_ids:
            if game_id not in games:
                raise RefusalError(Why.NOT_FOUND, f"this tournament has no game {game_id[:80]!r}")
            if games[game_id].result is None:
                raise RefusalError(Why.WRONG_STATE, f"{game_id} can be voided once it is over")
        return list(games.values())

    async def _stop(self, ref: str, state: State) -> None:
        async def change(writes: Writes, tournament: Tournament, pairings: list[Pairing]) -> None:
            if tournament.state is not state:
                _check_under_way(tournament)
                tournament.state = state
                await MatchStore(writes).close(schedule.match_ids(pairings))

        await self._revise(ref, change)

    async def _revise(self, ref: str, change: _Change) -> None:
        desk = self._desk
        id = (await schedule.find(desk, ref)).tournament.id

        async def load_and_save(writes: Writes) -> None:
            tournament = await desk.tournaments.get(id)
            pairings = await desk.tournaments.pairings(id)
            await change(writes, tournament, pairings)
            tournament.games = await schedule.expected_games(desk, tournament, pairings)
            desk.tournaments.save(writes, tournament, pairings)

        await desk.books.revise(load_and_save)

    async def _seats(self, plan: Plan) -> tuple[Seat, ...]:
        plan.check()
        seats = []
        for name in plan.entrants:
            try:
                seats.append(await self._desk.matches.player(name, plan.rules))
            except RefusalError as refusal:
                raise RefusalError(refusal.why, f"entrants: {refusal}") from None
            except InputError as error:
                raise InputError(f"entrants: {name[:80]!r}: {error}") from None
        return tuple(seats)


def _check_under_way(tournament: Tournament) -> None:
    if tournament.state not in _UNDER_WAY:
        raise RefusalError(Why.WRONG_STATE, f"that tournament is {tournament.state}")
