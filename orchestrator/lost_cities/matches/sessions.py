"""One game at a time, by its session id: the four calls that gRPC and the web page share."""

from msgspec.structs import replace

from lost_cities.matches import dealing, limits, rulings
from lost_cities.matches.built_ins import BuiltIns
from lost_cities.matches.identities import Caller, Role
from lost_cities.matches.referee import Referee
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.matches.thinker import Thinker, built_in_to_move
from lost_cities.store import keys
from lost_cities.store.arena_time import ArenaTime
from lost_cities.store.games import GameStore
from lost_cities.store.model import Game, Seat
from lost_cities.store.sessions import SessionCounts
from lost_cities_engine import GameState, InputError, Rules
from lost_cities_engine.game.result import Reason


class Sessions:
    """Each call gives the game and the seat whose view the caller is to be shown."""

    def __init__(
        self,
        games: GameStore,
        referee: Referee,
        thinker: Thinker,
        built_ins: BuiltIns,
        counts: SessionCounts,
        arena_time: ArenaTime,
    ) -> None:
        self._counts = counts
        self._games, self._referee, self._thinker = games, referee, thinker
        self._built_ins, self._time = built_ins, arena_time

    async def new(
        self,
        caller: Caller,
        session_id: str,
        rules: Rules,
        seed: int | None = None,
        opponent: str = "",
        seat: int = 0,
    ) -> tuple[Game, int]:
        key = _key(caller, session_id, seat)
        if dealing.is_server_id(session_id):
            raise InputError("session ids of that form are the server's own")
        if opponent:
            own, other = Seat(caller.name), await self._built_ins.seat(opponent, rules)
            seats = (other, own) if seat else (own, other)
            game = dealing.refereed_game(key, session_id, dealing.new_id(), seats, rules, seed)
            game.listed = caller.role is not Role.GUEST
        elif seat:
            raise InputError("a seat can be chosen only against an opponent")
        else:
            game = Game(key, session_id, GameState.deal(rules, seed))
        if not await self._counts.reserve(caller.account, key):
            message = f"you have {self._counts.most} sessions; end some, or let them expire"
            raise RefusalError(Why.OVER_LIMIT, message)

        def claim(_: int, found: Game | None) -> Game:
            if found and not found.released:
                raise RefusalError(Why.ALREADY_EXISTS, "there is already a session of that id")
            return replace(game, stamp=found.stamp if found else 0)

        stored = await self._referee.revise_one(key, claim)
        assert stored is not None
        return await self._thinker.answered(stored), seat

    async def observe(
        self, caller: Caller, session_id: str, observer: int | None = None
    ) -> tuple[Game, int]:
        (found,) = await self._games.load([_key(caller, session_id, observer)])
        game, seat = seated(found, caller, observer)
        if built_in_to_move(game):
            self._thinker.consider([game])  # the server that owed this move may be gone
        return game, _shown(game, seat, observer)

    async def act(
        self,
        caller: Caller,
        session_id: str,
        version: int,
        actions: tuple[int, ...],
        observer: int | None = None,
    ) -> tuple[Game, int]:
        """Take an action, or a whole turn, and wait for a built-in's reply."""
        arrived = self._time.now

        def ruling(_: int, found: Game | None) -> Game:
            game, seat = seated(found, caller, observer)
            mover = game.state.current_player if seat is None else seat
            return rulings.move(game, mover, version, actions, arrived, self._time.now)

        game = await self._referee.revise_one(_key(caller, session_id, observer), ruling)
        assert game is not None
        if game.seats is not None:
            game = await self._thinker.answered(game)
        return game, _shown(game, game.seat_of(caller.name), observer)

    async def end(self, caller: Caller, session_id: str) -> None:
        def ruling(_: int, game: Game | None) -> Game | None:
            if game is None or game.released:
                return game
            if game.seats is not None:
                seat = game.seat_of(caller.name)
                if seat is None:
                    raise _not_seated()
                game = rulings.forfeit(game, seat, Reason.RESIGNED, "resigned")
            return game if game.match_id else replace(game, released=True)

        ended = await self._referee.revise_one(_key(caller, session_id, None), ruling)
        if ended and ended.seats is None:  # a refereed one stays readable for a while
            await self._counts.release(caller.account, ended.key)


def seated(game: Game | None, caller: Caller, observer: int | None) -> tuple[Game, int | None]:
    """The game and the caller's seat in it, which is None at a practice table."""
    if game is None:
        raise RefusalError(Why.NOT_FOUND, "there is no such session or game")
    if game.seats is None:
        return game, None
    seat = game.seat_of(caller.name)
    if seat is None:
        raise _not_seated()
    if observer is not None and observer != seat:
        raise RefusalError(Why.FORBIDDEN, "the other seat's view is hidden in a refereed game")
    return game, seat


def _not_seated() -> RefusalError:
    return RefusalError(Why.FORBIDDEN, "you have no seat in that game")


def _shown(game: Game, seat: int | None, observer: int | None) -> int:
    if seat is not None:
        return seat
    return game.state.current_player if observer is None else observer


def _key(caller: Caller, session_id: str, seat: int | None) -> bytes:
    if seat is not None and seat not in (0, 1):
        raise InputError(f"a seat is 0 or 1, not {seat}")
    if not session_id or session_id.isspace():
        raise InputError("the session id is blank")
    if len(session_id) > limits.SESSION_ID_LENGTH:
        raise InputError(f"a session id may have at most {limits.SESSION_ID_LENGTH} characters")
    if dealing.is_server_id(session_id) and session_id.count("-") == 2:
        return keys.game(session_id)
    return keys.session(caller.name, session_id)
