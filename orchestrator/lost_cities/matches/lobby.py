"""The bots connected to this server: keeping them online, and routing their games to them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager

from redis.asyncio import Redis

from lost_cities.matches import limits, rulings
from lost_cities.matches.identities import Caller, Identities
from lost_cities.matches.mailbox import Mailbox
from lost_cities.matches.referee import Referee, Verdict
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.matches.sessions import seated
from lost_cities.matches.thinker import Thinker
from lost_cities.store import keys, news
from lost_cities.store.arena_time import ArenaTime
from lost_cities.store.games import GameStore
from lost_cities.store.model import Game
from lost_cities.store.presence import Declaration, PresenceStore
from lost_cities.v1.lost_cities_pb2 import END_REASON_CRASHED, END_REASON_RESIGNED
from lost_cities.v1.play_pb2 import Move
from lost_cities_engine import InputError
from lost_cities_engine.game.result import Reason

_RENEW_SECONDS = 0.5
_LEASE_MS = 1_500
_GIVING_UP = {
    END_REASON_RESIGNED: (Reason.RESIGNED, "resigned"),
    END_REASON_CRASHED: (Reason.CRASHED, "reported that its bot had failed"),
}


class Lobby:
    def __init__(
        self,
        redis: Redis,
        games: GameStore,
        presence: PresenceStore,
        identities: Identities,
        referee: Referee,
        thinker: Thinker,
        arena_time: ArenaTime,
    ) -> None:
        self.mailboxes: dict[str, Mailbox] = {}
        self.on_arrival: list[Callable[[], None]] = []
        self._redis, self._games, self._presence = redis, games, presence
        self._identities, self._referee = identities, referee
        self._thinker, self._time = thinker, arena_time
        self._closing = False
        games.watchers.append(self._route)
        games.doubters.append(self._refresh)

    @asynccontextmanager
    async def connect(
        self, caller: Caller, declared: Declaration, results_cursor: int | None
    ) -> AsyncIterator[Mailbox]:
        """Put the bot online, in place of any earlier connection, until its lease runs out."""
        if declared.max_games > limits.GAMES_AT_ONCE:
            raise InputError(f"a bot may take at most {limits.GAMES_AT_ONCE} games at once")
        limits.check_label("a version", declared.version)
        limits.check_label("an instance", declared.instance)
        name = caller.name
        played = await self._games.played_count(name)
        cursor = played if results_cursor is None else min(results_cursor, played)
        await self._presence.arrive(name, declared, self._time.now + _LEASE_MS)
        if self._closing:
            raise _shutting_down()
        if earlier := self.mailboxes.get(name):
            # One process's hellos can arrive in either order, so it must be free to try again.
            same = declared.instance and earlier.declared.instance == declared.instance
            earlier.close(
                RefusalError(Why.UNAVAILABLE, "connect again") if same else _replaced(name)
            )
        mailbox = Mailbox(caller, declared, self._games, self._thinker, cursor)
        self.mailboxes[name] = mailbox
        for notify in self.on_arrival:
            notify()
        try:
            yield mailbox
        finally:
            if self.mailboxes.get(name) is mailbox:
                del self.mailboxes[name]

    async def play(
        self, caller: Caller, moves: Sequence[Move], arrivals: Sequence[int]
    ) -> list[Verdict]:
        """Rule on moves in match games. One that was made before is accepted again."""
        name, arena_time = caller.name, self._time

        def ruling(position: int, game: Game | None) -> Game | None:
            move = moves[position]
            seat = game.seat_of(name) if game and game.match_id else None
            if game is None or seat is None:
                seated(game, caller, None)
                raise RefusalError(Why.NOT_FOUND, "there is no such match game")
            if move.give_up:
                if move.give_up not in _GIVING_UP:
                    raise RefusalError(Why.MALFORMED, "give_up must be RESIGNED or CRASHED")
                return rulings.forfeit(game, seat, *_GIVING_UP[move.give_up], move.note)
            version, whole = move.state_version, move.HasField("draw_action_id")
            actions = (move.action_id, move.draw_action_id) if whole else (move.action_id,)
            state = game.state
            if version != state.version and rulings.already_made(state, seat, version, actions):
                return game
            arrived = arrivals[position]
            return rulings.move(game, seat, version, actions, arrived, arena_time.now, move)

        return await self._referee.revise([keys.game(move.game_id) for move in moves], ruling)

    def close(self) -> None:
        """Send every bot away to reconnect."""
        self._closing = True
        for mailbox in self.mailboxes.values():
            mailbox.close(_shutting_down())

    async def keep_leases(self) -> None:
        while True:
            await asyncio.sleep(_RENEW_SECONDS)
            if not (present := dict(self.mailboxes)):
                continue
            bots = {name: mailbox.declared for name, mailbox in present.items()}
            for name in await self._presence.renew(bots, self._time.now + _LEASE_MS):
                present[name].close(_replaced(name))
            for name in await self._identities.revoked([box.caller for box in present.values()]):
                present[name].close(RefusalError(Why.UNAUTHENTICATED, "the token was revoked"))

    async def follow_other_servers(self) -> None:
        async with aclosing(news.listen(self._redis, self._time)) as batches:
            async for changes in batches:
                if changes is None:
                    self._refresh()
                    continue
                for key, players in changes:
                    self._games.cache.pop(key, None)
                    for name in players:
                        if mailbox := self.mailboxes.get(name):
                            mailbox.note_change(key)

    def _route(self, games: list[Game]) -> None:
        find = self.mailboxes.get
        for game in games:
            seats = game.seats
            if seats is None or game.clock is None:
                continue
            if game.result is None:
                if mailbox := find(seats[game.state.current_player].name):
                    mailbox.offer_turn(game)
            else:
                for seat in seats:
                    if mailbox := find(seat.name):
                        mailbox.note_result()

    def _refresh(self) -> None:
        for mailbox in self.mailboxes.values():
            mailbox.refresh()


def _replaced(name: str) -> RefusalError:
    return RefusalError(Why.REPLACED, f"another process has connected as {name}")


def _shutting_down() -> RefusalError:
    return RefusalError(Why.UNAVAILABLE, "the server is shutting down")
