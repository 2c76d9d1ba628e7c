"""What one connected bot has yet to be told."""

import asyncio
from typing import NamedTuple

from lost_cities.matches.identities import Caller
from lost_cities.matches.refusal import RefusalError
from lost_cities.matches.thinker import Thinker
from lost_cities.store.games import GameStore
from lost_cities.store.model import Game
from lost_cities.store.presence import Declaration

# These keep an Update far below the message limit, even under the largest rules.
_TURNS_AT_ONCE = 512
_RESULTS_AT_ONCE = 512


class Mail(NamedTuple):
    turns: list[Game]
    results: list[Game]
    results_cursor: int


class Mailbox:
    """It holds at most one entry per game, so a bot that stops reading costs no more memory."""

    def __init__(
        self, caller: Caller, declared: Declaration, games: GameStore, thinker: Thinker, cursor: int
    ) -> None:
        self.caller, self.declared = caller, declared
        self.wake = asyncio.Event()
        self._games, self._thinker, self._cursor = games, thinker, cursor
        self._turns: dict[bytes, Game] = {}
        self._sent: dict[bytes, int] = {}  # the revision of each game's last turn
        self._changed: set[bytes] = set()
        self._results_waiting = self._lost_track = False
        self._closed: RefusalError | None = None
        self.refresh()

    def offer_turn(self, game: Game) -> None:
        if self._sent.get(game.key, 0) < game.revision:
            self._sent[game.key] = game.revision
            self._turns[game.key] = game
            self.wake.set()

    def note_result(self) -> None:
        self._results_waiting = True
        self.wake.set()

    def note_change(self, key: bytes) -> None:
        """Another server has written this game."""
        self._changed.add(key)
        self.wake.set()

    def refresh(self) -> None:
        """Take nothing on trust, and look at all of the bot's games."""
        self._lost_track = True
        self.note_result()

    def close(self, why: RefusalError) -> None:
        self._closed = why
        self.wake.set()

    def check_open(self) -> None:
        if self._closed:
            raise self._closed

    async def collect(self) -> Mail:
        """Whatever is waiting, which may be nothing. `wake` stays set if there is more."""
        self.check_open()
        if self._lost_track:
            self._lost_track = False
            live = await self._games.live(self.caller.name)
            self._thinker.consider(live)  # a built-in's move may have died with another server
            self._sort(live)
        if self._changed:
            changed, self._changed = list(self._changed), set()
            self._sort([game for game in await self._games.load(changed) if game])
        results = await self._collect_results() if self._results_waiting else []
        turns = list(self._turns.values())
        self._turns = {game.key: game for game in turns[_TURNS_AT_ONCE:]}
        if self._turns:
            self.wake.set()
        return Mail(turns[:_TURNS_AT_ONCE], results, self._cursor)

    def _sort(self, games: list[Game]) -> None:
        for game in games:
            if game.result is not None:
                self._results_waiting = True
            elif game.seat_of(self.caller.name) == game.state.current_player:
                self.offer_turn(game)

    async def _collect_results(self) -> list[Game]:
        self._results_waiting = False
        ids = await self._games.played(self.caller.name, self._cursor, _RESULTS_AT_ONCE)
        self._cursor += len(ids)
        if len(ids) == _RESULTS_AT_ONCE:
            self.note_result()
        results = [game for game in await self._games.load_ids(ids) if game.match_id]
        for game in results:
            self._sent.pop(game.key, None)
            self._turns.pop(game.key, None)
        return results
