"""Starting, stopping and reading the ladder."""

import msgspec
from msgspec.structs import replace

from lost_cities.matches import limits
from lost_cities.matches.competitions.bench import is_benched
from lost_cities.matches.competitions.desk import Desk
from lost_cities.matches.competitions.rater import ANCHOR_RATING
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.store.books import Writes
from lost_cities.store.ladder import Form, Point, Terms
from lost_cities.store.model import Clock, Seat
from lost_cities_engine import InputError, Rules
from lost_cities_engine.arena.statistics import Z

GAMES_PER_HOUR = 120
MAX_GAMES_PER_HOUR = 1_000_000
_DEFAULTS = Terms(Rules(), Clock(), Seat("heuristic", built_in=True), GAMES_PER_HOUR)
_HISTORY_POINTS = 500


class Rung(msgspec.Struct, frozen=True, gc=False):
    """One version of a player."""

    rank: int
    name: str
    version: str
    rating: float
    error: float  # half of the 95% interval, relative to the anchor
    games: int
    score: float  # the share of its games won, a tie being half
    forfeits: int
    anchor: bool
    online: bool  # as this version


class Benched(msgspec.Struct, frozen=True):
    name: str
    until: float  # seconds since the epoch
    reason: str


class Board(msgspec.Struct, frozen=True):
    running: bool = False
    rules: str = ""  # empty until the ladder is first started
    anchor: str = ""
    anchor_rating: float = ANCHOR_RATING
    games_per_hour: int = 0
    games: int = 0  # that the ratings include
    ratings: list[Rung] = []  # by the low end of the interval, best first
    benched: list[Benched] = []  # among those online


class Ladder:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._store = desk, desk.ladder

    async def start(
        self,
        rules: Rules | None = None,
        clock: Clock | None = None,
        anchor: str | None = None,
        games_per_hour: int | None = None,
    ) -> None:
        """Whatever is not given stays as it was."""
        if games_per_hour is not None and not 1 <= games_per_hour <= MAX_GAMES_PER_HOUR:
            raise InputError(f"games_per_hour must be from 1 to {MAX_GAMES_PER_HOUR:,}")
        built_ins = self._desk.built_ins

        async def change(writes: Writes) -> None:
            old = await self._store.terms() or _DEFAULTS
            new_rules = rules or old.rules
            seat = await built_ins.seat(anchor or old.anchor.label, new_rules)
            terms = Terms(new_rules, clock or old.clock, seat, games_per_hour or old.games_per_hour)
            self._store.save_terms(writes, terms)
            self._store.save_round(writes, replace(await self._store.round(), next_at=0))

        await self._desk.books.revise(change)

    async def stop(self) -> None:
        """Pairings already made are played out, and the ratings stay."""

        async def change(writes: Writes) -> None:
            if terms := await self._store.terms():
                self._store.save_terms(writes, replace(terms, running=False))

        await self._desk.books.revise(change)

    async def unbench(self, name: str) -> None:
        if (await self._desk.matches.player(name, Rules())).built_in:
            raise RefusalError(Why.WRONG_STATE, "a built-in is never benched")

        async def change(writes: Writes) -> None:
            self._store.save_forms(writes, {name: Form()})

        await self._desk.books.revise(change)

    async def board(self) -> Board:
        terms = await self._store.terms()
        if terms is None:
            return Board()
        desk, fitted = self._desk, await self._store.fitted(terms.group)
        bots = await desk.presence.survey(await desk.presence.online(desk.time.now))
        online = {name: bot.declared.version for name, bot in bots.items()}
        forms = await self._store.forms(list(bots))
        for built_in in await desk.built_ins.describe():
            online[built_in.name] = str(built_in.current or "")
        anchor = fitted.anchor or terms.anchor
        ratings = [
            Rung(
                rank,
                player.name,
                player.version,
                player.rating,
                Z * player.standard_error,
                player.games,
                player.points / player.games,
                player.forfeits,
                player.name == anchor.name and player.version == anchor.version,
                online.get(player.name) == player.version,
            )
            for rank, player in enumerate(fitted.players, 1)
        ]
        return Board(
            running=terms.running,
            rules=terms.rules.name,
            anchor=anchor.label,
            games_per_hour=terms.games_per_hour,
            games=fitted.games,
            ratings=ratings,
            benched=[
                Benched(name, form.benched_until, form.reason)
                for name, form in forms.items()
                if is_benched(form, online[name])
            ],
        )

    async def history(self, name: str) -> list[Point]:
        """A player's rating as it was fitted at the time, oldest first, through its versions."""
        limits.check_label("a name", name)
        terms = await self._store.terms()
        return await self._store.history(terms.group, name, _HISTORY_POINTS) if terms else []
