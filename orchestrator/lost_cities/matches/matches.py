"""Making matches, following them and reading their records."""

from collections.abc import AsyncIterator
from typing import NamedTuple

from lost_cities.matches import dealing, limits
from lost_cities.matches.built_ins import BuiltIns
from lost_cities.matches.identities import Caller, Role
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.matches.scheduler import Scheduler
from lost_cities.store import keys
from lost_cities.store.arena_time import ArenaTime
from lost_cities.store.games import GameStore
from lost_cities.store.identities import IdentityStore
from lost_cities.store.matches import MatchStore, Progress
from lost_cities.store.model import Clock, Game, Match, Seat
from lost_cities.store.presence import PresenceStore
from lost_cities_engine import InputError, Rules
from lost_cities_engine.game.record import Record

_PAGE = 256


class Status(NamedTuple):
    match: Match
    progress: Progress
    offline: list[str]


def clock_of(
    join_seconds: float | None = None,
    move_seconds: float | None = None,
    bank_seconds: float | None = None,
) -> Clock:
    """A checked clock, with the default for each None."""
    given = {"join": join_seconds, "move": move_seconds, "bank": bank_seconds}
    for name, seconds in given.items():
        if seconds is not None and not 0 <= seconds <= limits.CLOCK_SECONDS:
            raise InputError(f"{name}_seconds must be from 0 to {limits.CLOCK_SECONDS}")
    clock = Clock(**{f"{name}_ms": round(1000 * s) for name, s in given.items() if s is not None})
    if clock.move_ms + clock.bank_ms == 0:
        raise InputError("move_seconds and bank_seconds cannot both be 0")
    return clock


class Matches:
    def __init__(
        self,
        store: MatchStore,
        games: GameStore,
        identities: IdentityStore,
        presence: PresenceStore,
        built_ins: BuiltIns,
        scheduler: Scheduler,
        arena_time: ArenaTime,
    ) -> None:
        self.store = store
        self._games, self._identities, self._presence = games, identities, presence
        self._built_ins, self._scheduler, self._time = built_ins, scheduler, arena_time

    async def player(self, name: str, rules: Rules) -> Seat:
        """The identity or the built-in of that name."""
        limits.check_label("a name", name)
        if await self._identities.exists(name):
            return Seat(name)
        if await self._built_ins.claims(name):
            return await self._built_ins.seat(name, rules)
        known = ", ".join(await self._built_ins.names())
        raise RefusalError(Why.NOT_FOUND, f"{name!r} is no identity, and no built-in ({known})")

    async def create(
        self,
        caller: Caller,
        names: tuple[str, str],
        games: int,
        rules: Rules,
        clock: Clock,
        seed: int | None = None,
        request_id: str = "",
    ) -> str:
        most = limits.MATCH_GAMES if caller.role is Role.OPERATOR else limits.BOT_MATCH_GAMES
        if not 1 <= games <= most:
            raise InputError(f"a match has 1 to {most} games")
        players = (await self.player(names[0], rules), await self.player(names[1], rules))
        bots = [seat.name for seat in players if not seat.built_in]
        if caller.role is not Role.OPERATOR and any(name != caller.name for name in bots):
            raise RefusalError(Why.FORBIDDEN, "only the operator can enter another bot in a match")
        if len(bots) == 2 and bots[0] == bots[1]:
            raise InputError("an identity cannot hold both seats; issue a second one")
        if len(bots) == 2 and seed is not None:
            raise InputError("a seed would give away the cards, so it is only for built-ins")
        match_id = dealing.derived_id(caller.name, request_id) if request_id else dealing.new_id()
        if caller.role is not Role.OPERATOR:
            own = {m.id for m, _, _ in await self.store.list_open() if m.creator == caller.name}
            if len(own - {match_id}) >= limits.BOT_OPEN_MATCHES:
                message = f"you have {limits.BOT_OPEN_MATCHES} matches waiting; cancel one"
                raise RefusalError(Why.OVER_LIMIT, message)
        await self.open([Match(match_id, players, games, rules, clock, caller.name, seed)])
        return match_id

    async def open(self, matches: list[Match]) -> None:
        """Hand matches to the scheduler. Safe to repeat, from any server."""
        await self.store.add(matches, self._time.now)
        self._scheduler.wake()

    async def status(self, match_id: str) -> Status:
        match = await self._get(match_id)
        (progress,) = await self.store.progress([match_id])
        names = [seat.name for seat in match.players if progress.open and not seat.built_in]
        bots = await self._presence.survey(names)
        now = self._time.now
        return Status(match, progress, [n for n in names if bots[n].online_until <= now])

    async def cancel(self, caller: Caller, match_id: str) -> None:
        match = await self._get(match_id)
        if caller.role is not Role.OPERATOR and caller.name != match.creator:
            raise RefusalError(Why.FORBIDDEN, "only its creator or the operator can cancel a match")
        if match.group:
            raise RefusalError(Why.WRONG_STATE, "that match belongs to a tournament or the ladder")
        await self.store.close([match_id])

    async def game(self, caller: Caller, game_id: str) -> Game:
        """A listed game, or one of the caller's refereed sessions. It may be live: show views."""
        listed = dealing.is_server_id(game_id)
        key = keys.game(game_id) if listed else keys.session(caller.name, game_id)
        (game,) = await self._games.load([key])
        if game is None or game.seats is None:
            raise RefusalError(Why.NOT_FOUND, "there is no refereed game of that id")
        return game

    async def record(self, caller: Caller, game_id: str) -> Record:
        game = await self.game(caller, game_id)
        if game.result is None:
            raise RefusalError(Why.WRONG_STATE, "a record is published when its game is over")
        return (await self._games.records([game], caller.name))[0]

    async def match_records(self, caller: Caller, match_id: str) -> AsyncIterator[Record]:
        started = (await self.status(match_id)).progress.started
        for start in range(0, started, _PAGE):
            ids = [f"{match_id}-{index}" for index in range(start, min(start + _PAGE, started))]
            for record in await self._games.records(await self._games.load_ids(ids), caller.name):
                yield record

    async def player_records(self, caller: Caller, name: str) -> AsyncIterator[Record]:
        limits.check_label("a name", name)
        count = await self._games.played_count(name)
        if not count:
            await self.player(name, Rules())
        for start in range(0, count, _PAGE):
            ids = await self._games.played(name, start, _PAGE)
            for record in await self._games.records(await self._games.load_ids(ids), caller.name):
                yield record

    async def _get(self, match_id: str) -> Match:
        match = await self.store.get(match_id) if dealing.is_server_id(match_id) else None
        if match is None:
            raise RefusalError(Why.NOT_FOUND, "there is no match of that id")
        return match
