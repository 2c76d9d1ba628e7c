"""What anyone may read of tournaments. No answer's cost depends on the number of games."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence

import msgspec

from lost_cities.matches.competitions import schedule
from lost_cities.matches.competitions.desk import Desk
from lost_cities.store.model import Game, Seat
from lost_cities.store.tournaments import Entry, Pairing, State, Tournament
from lost_cities_engine.arena.plan import Format, Plan
from lost_cities_engine.arena.standings import (
    Cell,
    Standing,
    crosstable,
    order_of_merit,
    standings,
)
from lost_cities_engine.game.record import Record
from lost_cities_engine.game.result import Reason

PAGE = 256  # the most tournaments or games in one answer
_TABLES_KEPT = 16

_Tables = tuple[list[Standing], list[Cell]]


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    name: str
    format: Format
    state: State
    rules: str
    created_at: float  # seconds since the epoch
    entrant_count: int
    round: int
    rounds: int
    games: int  # in the end
    finished: int  # so far, void ones aside
    voided: int
    luck_pending: int  # finished games that the adjusted margins do not yet include
    luck_note: str  # why there are no adjusted margins, if there are none
    critic: str


class Entrant(msgspec.Struct, frozen=True):
    name: str
    built_in: bool
    version: str
    online: bool
    max_games: int  # at once, as a bot last declared it
    withdrawn: bool


class Report(msgspec.Struct, frozen=True):
    tournament: Summary
    order_of_merit: tuple[str, ...]
    standings: list[Standing]
    crosstable: list[Cell]
    entrants: list[Entrant]


class GameLine(msgspec.Struct, frozen=True):
    """Pairs are by seat."""

    game_id: str
    players: tuple[str, str]
    scores: tuple[int, int]
    winner: int | None
    reason: Reason
    detail: str
    luck: float | None  # seat 0's
    void: bool


class GamePage(msgspec.Struct, frozen=True):
    total: int
    games: list[GameLine]


class Reports:
    """`ref` is a tournament's id, or its name."""

    def __init__(self, desk: Desk) -> None:
        self._desk, self._store = desk, desk.tournaments
        self._cache: dict[tuple[str, int, int, int], _Tables] = {}
        self._working = asyncio.Lock()  # a crowd of readers waits for one answer

    async def newest(self, start: int = 0, count: int = PAGE) -> list[Summary]:
        ids = await self._store.newest(start, min(count, PAGE))
        return list(map(_summary, await self._store.entries(ids)))

    async def summary(self, ref: str) -> Summary:
        return _summary(await schedule.find(self._desk, ref))

    async def report(self, ref: str) -> Report:
        entry = await schedule.find(self._desk, ref)
        tournament, plan = entry.tournament, entry.tournament.plan
        table, cells = await self._tables(entry)
        field = await entrants(self._desk, plan, tournament.seats, tournament.withdrawn)
        return Report(_summary(entry), order_of_merit(plan.format), table, cells, field)

    async def games(
        self, ref: str, start: int = 0, count: int = PAGE, *, oldest_first: bool = False
    ) -> GamePage:
        """Finished games, void ones too; by default the latest first."""
        tournament, total, _ = await schedule.find(self._desk, ref)
        low, high = min(start, total), min(start + min(count, PAGE), total)
        if not oldest_first:
            low, high = total - high, total - low
        lines = [_line(*game) for game in await self._marked(tournament.id, low, high)]
        return GamePage(total, lines if oldest_first else lines[::-1])

    async def records(self, ref: str, reader: str = "") -> AsyncIterator[Record]:
        """The games that count, in the order that they ended."""
        tournament, total, _ = await schedule.find(self._desk, ref)
        for start in range(0, total, PAGE):
            marked = await self._marked(tournament.id, start, start + PAGE)
            counted = [game for game, void, _ in marked if not void]
            for record in await self._desk.games.records(counted, reader):
                yield record

    async def _tables(self, entry: Entry) -> _Tables:
        tournament = entry.tournament
        key = tournament.id, tournament.revision, entry.ended, entry.adjusted
        async with self._working:
            if key not in self._cache:
                pairings = await self._store.pairings(tournament.id)
                tallies = await self._desk.tallies.encoded(tournament.id)
                if len(self._cache) >= _TABLES_KEPT:
                    del self._cache[next(iter(self._cache))]
                self._cache[key] = await asyncio.to_thread(_work_out, tournament, pairings, tallies)
            return self._cache[key]

    async def _marked(
        self, id: str, start: int, stop: int
    ) -> list[tuple[Game, bool, float | None]]:
        ids = await self._store.game_ids(id, start, stop)
        marks = await self._store.marks(id, ids)
        return [(game, *marks[game.id]) for game in await self._desk.games.load_ids(ids)]


async def entrants(
    desk: Desk, plan: Plan, seats: Sequence[Seat], withdrawn: Collection[int] = ()
) -> list[Entrant]:
    bots = await desk.presence.survey([seat.name for seat in seats if not seat.built_in])
    field = []
    for number, (name, seat) in enumerate(zip(plan.entrants, seats, strict=True)):
        version, online, room = seat.version, True, 0
        if not seat.built_in:
            declared, until, _ = bots[seat.name]
            version, online, room = declared.version, until > desk.time.now, declared.max_games
        field.append(Entrant(name, seat.built_in, version, online, room, number in withdrawn))
    return field


def _work_out(
    tournament: Tournament, pairings: list[Pairing], tallies: dict[bytes, bytes]
) -> _Tables:
    plan, meetings = tournament.plan, schedule.meetings(pairings, tallies)
    return standings(plan, meetings, tournament.withdrawn), crosstable(plan, meetings)


def _summary(entry: Entry) -> Summary:
    tournament, plan = entry.tournament, entry.tournament.plan
    finished = entry.ended - tournament.voided
    return Summary(
        id=tournament.id,
        name=plan.name,
        format=plan.format,
        state=tournament.state,
        rules=plan.rules.name,
        created_at=tournament.created_at,
        entrant_count=len(plan.entrants),
        round=tournament.round,
        rounds=plan.round_count,
        games=max(tournament.games, finished),
        finished=finished,
        voided=tournament.voided,
        luck_pending=0 if tournament.luck_note else entry.ended - entry.adjusted,
        luck_note=tournament.luck_note,
        critic=tournament.critic,
    )


def _line(game: Game, void: bool, luck: float | None) -> GameLine:
    assert game.seats is not None and game.result is not None
    result, players = game.result, (game.seats[0].label, game.seats[1].label)
    ending = result.scores, result.winner, result.reason, result.detail
    return GameLine(game.id, players, *ending, luck, void)
