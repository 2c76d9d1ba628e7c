"""Plays the built-in agents' seats: in batches, and never on the event loop."""

import asyncio
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import structlog

from lost_cities.matches import rulings
from lost_cities.matches.built_ins import BuiltIns
from lost_cities.matches.referee import Referee
from lost_cities.store.arena_time import ArenaTime
from lost_cities.store.games import GameStore
from lost_cities.store.model import Game, Seat
from lost_cities_engine.agents.bot import Agent
from lost_cities_engine.agents.turns import whole_turns

log = structlog.get_logger()

_BATCH_GAMES = 1024
_RESCUES_AT_ONCE = 4096
_POLL_SECONDS = 0.5


def built_in_to_move(game: Game) -> bool:
    mover = game.mover
    return mover is not None and mover.built_in


class Thinker:
    """Two servers may think about the same turn; the first to store its answer wins."""

    def __init__(
        self, games: GameStore, referee: Referee, built_ins: BuiltIns, arena_time: ArenaTime
    ) -> None:
        self._games, self._referee = games, referee
        self._built_ins, self._time = built_ins, arena_time
        self._waiting: dict[bytes, Game] = {}
        self._callers: dict[bytes, set[asyncio.Future[Game]]] = {}
        self._wake = asyncio.Event()
        games.watchers.append(self.consider)

    def consider(self, games: list[Game]) -> None:
        """Take up those in which a built-in is to move."""
        callers = self._callers
        for game in games:
            seats = game.seats
            if seats and seats[game.state.current_player].built_in and game.result is None:
                self._waiting[game.key] = game
                self._wake.set()
            elif callers:
                for caller in callers.get(game.key, ()):
                    if not caller.done():
                        caller.set_result(game)

    async def answered(self, game: Game) -> Game:
        """The game once no built-in is to move in it."""
        while built_in_to_move(game):
            latest = await self._next_answer(game.key)
            if latest is None:  # the reply may have come from another server, or from none
                (latest,) = await self._games.load([game.key])
                self.consider([latest] if latest else [])
            if latest is None or latest.id != game.id:
                break
            game = latest
        return game

    async def run(self) -> None:
        with ThreadPoolExecutor(1, "built-ins") as thread:
            while True:
                while not self._waiting:
                    self._wake.clear()
                    await self._wake.wait()
                by_agent: dict[Seat | None, list[Game]] = defaultdict(list)
                for key in list(islice(self._waiting, _BATCH_GAMES)):
                    game = self._waiting.pop(key)
                    by_agent[game.mover].append(game)
                await self._store(await self._think(by_agent, thread))

    async def take_over(self) -> None:
        """While a dead server keeps the clocks stopped, its built-ins' turns never fall due."""
        while True:
            before = self._time.now
            await asyncio.sleep(_POLL_SECONDS)
            if self._time.now == before:
                owed = await self._games.due(before + rulings.RESCUE_MS, _RESCUES_AT_ONCE)
                self.consider([game for game in await self._games.load(owed) if game])

    async def _next_answer(self, key: bytes) -> Game | None:
        answer: asyncio.Future[Game] = asyncio.get_running_loop().create_future()
        callers = self._callers.setdefault(key, set())
        callers.add(answer)
        try:
            async with asyncio.timeout(_POLL_SECONDS):
                return await answer
        except TimeoutError:
            return None
        finally:
            callers.remove(answer)
            if not callers:
                del self._callers[key]

    async def _think(
        self, by_agent: dict[Seat | None, list[Game]], thread: ThreadPoolExecutor
    ) -> list[tuple[Game, tuple[int, ...]]]:
        turns: list[tuple[Game, tuple[int, ...]]] = []
        for seat, games in by_agent.items():
            assert seat is not None
            try:
                agent = await self._built_ins.agent(seat)
                job = thread.submit(_decide, agent, games)
                turns += zip(games, await asyncio.wrap_future(job), strict=True)
            except Exception:
                # A fault of ours never decides a game: these wait, and are tried again.
                log.exception("a built-in failed", agent=seat.label)
        return turns

    async def _store(self, turns: list[tuple[Game, tuple[int, ...]]]) -> None:
        def ruling(position: int, game: Game | None) -> Game | None:
            seen, actions = turns[position]
            if game is None or game.id != seen.id:
                return game
            seat, version = seen.state.current_player, seen.state.version
            return rulings.move(game, seat, version, actions, arrived=0, now=self._time.now)

        await self._referee.revise([game.key for game, _ in turns], ruling)


def _decide(agent: Agent, games: list[Game]) -> list[tuple[int, ...]]:
    return whole_turns(agent, [game.state.view(game.state.current_player) for game in games])
