"""Starts each open match's games as its bots have room, and forfeits those of absent bots.

Every server runs one. Redis takes a game only if it is its match's next, so none is made twice.
"""

import asyncio
import time
from collections import Counter
from contextlib import suppress

from lost_cities.matches import dealing
from lost_cities.store import keys
from lost_cities.store.arena_time import ArenaTime
from lost_cities.store.bookkeeping import place_holders
from lost_cities.store.games import GameStore
from lost_cities.store.matches import MatchStore, OpenMatch
from lost_cities.store.model import Game, Match, Seat
from lost_cities.store.presence import Presence, PresenceStore
from lost_cities_engine.game.result import Reason, Result

BUILT_IN_GAMES = 512  # at once, between built-ins, so that they leave room for bots' games
_GAMES_PER_PASS = 512
_IDLE_SECONDS = 0.2
_REST_RATIO = 4  # resting this many times as long as a pass took bounds our share of the CPU

_Dealt = tuple[Game, Match, int]


class Scheduler:
    def __init__(
        self, games: GameStore, matches: MatchStore, presence: PresenceStore, arena_time: ArenaTime
    ) -> None:
        self._games, self._matches = games, matches
        self._presence, self._time = presence, arena_time
        self._wake = asyncio.Event()
        games.watchers.append(self._wake_on_result)

    def wake(self) -> None:
        self._wake.set()

    async def run(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_IDLE_SECONDS):
                    await self._wake.wait()
            self._wake.clear()
            started = time.monotonic()
            await self._pass()
            await asyncio.sleep(min(_IDLE_SECONDS, _REST_RATIO * (time.monotonic() - started)))

    def _wake_on_result(self, games: list[Game]) -> None:
        if any(game.filed for game in games):
            self._wake.set()

    async def _pass(self) -> None:
        if not (waiting := await self._matches.list_open()):
            return
        names = {name for entry in waiting for name in place_holders(entry.match.players)}
        bots = await self._presence.survey(list(names))
        places = {name: bot.declared.max_games for name, bot in bots.items()}
        places[keys.BUILT_IN_POOL] = BUILT_IN_GAMES
        dealt = self._deal(waiting, bots, places)
        if dealt:
            await self._games.start(dealt, places)
            if len(dealt) == _GAMES_PER_PASS:
                self._wake.set()

    def _deal(
        self, waiting: list[OpenMatch], bots: dict[str, Presence], places: dict[str, int]
    ) -> list[_Dealt]:
        """Go round the matches, least advanced first, one game each, so that none starves."""
        now = self._time.now
        room = Counter({name: places[name] - bot.live_games for name, bot in bots.items()})
        for name, bot in bots.items():
            if name != keys.BUILT_IN_POOL and bot.online_until <= now:
                room[name] = 0
        dealt: list[_Dealt] = []
        waiting = sorted(waiting, key=lambda entry: entry.started / entry.match.games)
        while waiting:
            unfinished = []
            for match, opened_at, index in waiting:
                holders = place_holders(match.players)
                absent = [
                    name
                    for name in holders
                    if _is_absent(name, bots[name], opened_at, now - match.clock.join_ms)
                ]
                if not absent and any(room[name] <= 0 for name in holders):
                    continue
                first, second = (_as_declared(seat, bots) for seat in match.players)
                game = dealing.match_game(match, index, (first, second), now)
                if absent:
                    game.result = _no_show(game, absent, match)
                else:
                    room.subtract(holders)
                dealt.append((game, match, index))
                if len(dealt) == _GAMES_PER_PASS:
                    return dealt
                if index + 1 < match.games:
                    unfinished.append(OpenMatch(match, opened_at, index + 1))
            waiting = unfinished
        return dealt


def _is_absent(name: str, bot: Presence, opened_at: int, since: int) -> bool:
    """A bot with games under way answers to their clocks instead."""
    away = max(opened_at, bot.online_until) < since
    return away and not bot.live_games and name != keys.BUILT_IN_POOL


def _as_declared(seat: Seat, bots: dict[str, Presence]) -> Seat:
    return seat if seat.built_in else Seat(seat.name, False, bots[seat.name].declared.version)


def _no_show(game: Game, absent: list[str], match: Match) -> Result:
    winner = None if len(absent) == 2 else int(game.seat_of(absent[0]) == 0)
    seconds = match.clock.join_ms / 1000
    detail = f"before move 1, {' and '.join(absent)} stayed offline for over {seconds:g} s"
    return Result(winner, Reason.NO_SHOW, (0, 0), detail)
