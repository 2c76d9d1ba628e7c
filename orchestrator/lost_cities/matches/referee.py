"""Every change to a live game passes through here: rule on it, store it, and only then answer."""

import asyncio
from collections.abc import Callable, Sequence

from lost_cities.matches import rulings
from lost_cities.matches.refusal import RefusalError
from lost_cities.store.arena_time import TICK_SECONDS, ArenaTime
from lost_cities.store.games import GameStore
from lost_cities.store.model import Game

# From a position in the batch and the game there to a changed copy, or the same to do nothing.
Ruling = Callable[[int, Game | None], Game | None]
Verdict = Game | RefusalError | None

_LAPSES_AT_ONCE = 512


class Referee:
    def __init__(self, games: GameStore, arena_time: ArenaTime) -> None:
        self._games, self._time = games, arena_time

    async def revise(self, keys: Sequence[bytes], ruling: Ruling) -> list[Verdict]:
        """Rule on each game, first as cached, and again as stored if that proves stale."""
        verdicts: list[Verdict] = [None] * len(keys)
        positions: Sequence[int] = range(len(keys))
        games, fresh = list(map(self._games.cache.get, keys)), False
        while True:
            if self._games.committer.crowded:
                await self._games.committer.room()
            writes: list[Game] = []
            written: list[int] = []
            again: list[int] = []
            changing: set[bytes] = set()
            for position, game in zip(positions, games, strict=True):
                if keys[position] in changing:  # it must see what the earlier ruling did
                    again.append(position)
                    continue
                try:
                    verdicts[position] = changed = ruling(position, game)
                except RefusalError as refusal:
                    verdicts[position], changed = refusal.with_traceback(None), refusal.penalty
                if changed is not None and changed is not game:
                    writes.append(changed)
                    written.append(position)
                    changing.add(changed.key)
                elif not fresh:
                    again.append(position)
            if writes and b"0" in (stored := await self._games.save(writes)):
                again += [at for at, flag in zip(written, stored, strict=True) if not flag & 1]
            if not again:
                return verdicts
            positions = sorted(again)
            wanted = list({keys[at] for at in positions})
            loaded = dict(zip(wanted, await self._games.load(wanted), strict=True))
            games, fresh = [loaded[keys[at]] for at in positions], True

    async def revise_one(self, key: bytes, ruling: Ruling) -> Game | None:
        (verdict,) = await self.revise((key,), ruling)
        if isinstance(verdict, RefusalError):
            raise verdict
        return verdict

    async def keep_clocks(self) -> None:
        """End the games whose time is up, with no word from anyone."""
        while True:
            due = await self._games.due(self._time.now - 1, _LAPSES_AT_ONCE)
            await self.revise(due, lambda _, game: game and self._lapse(game))
            if len(due) < _LAPSES_AT_ONCE:
                await asyncio.sleep(2 * TICK_SECONDS)

    def _lapse(self, game: Game) -> Game:
        return rulings.lapse(game, self._time.now, self._time.now)
