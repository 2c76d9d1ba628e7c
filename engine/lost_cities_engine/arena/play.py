"""The game loop. Every game that is played without a server runs here."""

import random
from collections.abc import Awaitable, Generator, Iterator
from contextlib import ExitStack
from inspect import isawaitable
from itertools import islice, repeat
from typing import TYPE_CHECKING

from lost_cities_engine.agents.bot import Agent, Bot, Player
from lost_cities_engine.arena.faults import BotError, read_decision
from lost_cities_engine.arena.game import Game
from lost_cities_engine.arena.watchdog import Abandoned, Watchdog
from lost_cities_engine.game.errors import IllegalActionError
from lost_cities_engine.game.result import Result
from lost_cities_engine.game.rules import Rules
from lost_cities_engine.game.state import GameState

if TYPE_CHECKING:
    from lost_cities_engine.arena.awaiting import Awaiter

MOVE_TIME = 10.0
AGENT_GAMES_AT_ONCE = 256
BOT_GAMES_AT_ONCE = 16


def play_games(
    first: Player,
    second: Player,
    rules: Rules,
    games: int,
    *,
    seed: int | None = None,
    paired: bool = True,
    move_time: float | None = MOVE_TIME,
    at_once: int | None = None,
) -> Generator[Game, None, None]:
    """Yield the games in order. Starts alternate; if `paired`, each deal is played twice running.

    `seed` fixes the deals. A bot forfeits a game by raising, by an answer that is not a legal
    action, or by taking over `move_time` seconds; with None it runs on this thread, untimed.
    An Agent is trusted: it is never timed, and what it raises ends the match.
    """
    first.check_rules(rules)
    second.check_rules(rules)
    only_agents = isinstance(first, Agent) and isinstance(second, Agent)
    at_once = at_once or (AGENT_GAMES_AT_ONCE if only_agents else BOT_GAMES_AT_ONCE)
    deals = enumerate(islice(_deal_seeds(seed, paired), games))
    # Small rounds come first, so that a slow or broken bot shows itself early.
    size = at_once if only_agents else min(2, at_once)
    with ExitStack() as cleanup:
        room = _Room((first, second), None if only_agents else move_time, cleanup)
        while tables := [_Table(number, rules, deal) for number, deal in islice(deals, size)]:
            yield from room.play(tables)
            size = min(2 * size, at_once)


def _deal_seeds(seed: int | None, paired: bool) -> Iterator[int]:
    rng = random.Random(None if seed is None else f"deals {seed}")
    while True:
        yield from repeat(rng.getrandbits(64), 2 if paired else 1)


class _Table:
    """A game in progress. Side 0 is the match's first player, whichever seat it has."""

    __slots__ = ("bots", "forfeit", "notes", "number", "side_to_move", "state")

    def __init__(self, number: int, rules: Rules, deal: int) -> None:
        self.number = number
        self.state = GameState.deal(rules, deal, stall_rule=True)
        self.side_to_move: int | None = None if self.state.terminal else number & 1
        self.bots: list[Bot | None] = [None, None]
        self.notes: dict[int, str] = {}
        self.forfeit: Result | None = None


class _Room:
    """Plays many tables in step, which lets Agents decide in batches and keeps a match exact."""

    def __init__(
        self, players: tuple[Player, Player], move_time: float | None, cleanup: ExitStack
    ) -> None:
        self._players, self._move_time, self._cleanup = players, move_time, cleanup
        self._tables: list[_Table] = []
        self._awaiters: dict[int, Awaiter] = {}
        self._watchdog: Watchdog[list[_Table]] | None = None
        if move_time is not None:
            self._watchdog = Watchdog(
                move_time, self._play_out, lambda call, error: self._forfeit(call[0], error)
            )
            cleanup.callback(self._watchdog.close)

    def play(self, tables: list[_Table]) -> Iterator[Game]:
        self._tables = tables
        if self._watchdog:
            self._watchdog.run()
        else:
            self._play_out([])
        first, second = (player.name for player in self._players)
        for table in tables:
            names = (second, first) if table.number & 1 else (first, second)
            result = table.forfeit or Result.completed(table.state)
            yield Game(table.number, names, table.state, result, table.notes)

    def _play_out(self, calls: list[list[_Table]]) -> None:
        while live := [table for table in self._tables if table.side_to_move is not None]:
            for side, player in enumerate(self._players):
                while waiting := [table for table in live if table.side_to_move == side]:
                    if isinstance(player, Agent):
                        self._ask_agent(player, waiting)
                    else:
                        self._ask_bots(side, waiting, calls)

    def _ask_agent(self, agent: Agent, tables: list[_Table]) -> None:
        views = [table.state.view(table.state.current_player) for table in tables]
        for table, action in zip(tables, agent.decide(views), strict=True):
            self._apply(table, action)

    def _ask_bots(self, side: int, tables: list[_Table], calls: list[list[_Table]]) -> None:
        awaited: dict[_Table, Awaitable[object]] = {}
        answer: object
        for table in tables:
            view = table.state.view(table.state.current_player)
            calls.append([table])
            try:
                bot = table.bots[side]
                if bot is None:
                    bot = table.bots[side] = self._players[side].new_bot()
                answer = bot(view)
            except (Abandoned, KeyboardInterrupt):
                raise
            except BaseException as error:
                answer = BotError.of(error)
            calls.pop()  # raises if the watchdog gave this call up
            if type(answer) is not int and isawaitable(answer):
                awaited[table] = answer
            else:
                self._apply(table, answer)
        if awaited:
            answers = self._awaiter(side).gather(list(awaited.values()), self._move_time)
            for table, answer in zip(awaited, answers, strict=True):
                self._apply(table, answer)

    def _apply(self, table: _Table, answer: object) -> None:
        state = table.state
        if type(answer) is int:  # the usual answer takes the short way
            try:
                state.push(answer)
            except IllegalActionError as error:
                return self._forfeit(table, BotError.illegal(error))
        elif isinstance(answer, BotError):
            return self._forfeit(table, answer)
        else:
            try:
                action, note = read_decision(state.view(state.current_player), answer)
            except BotError as error:
                return self._forfeit(table, error)
            if note:
                table.notes[state.version] = note
            state.push(action)
        table.side_to_move = None if state.terminal else state.current_player ^ (table.number & 1)
        return None

    def _forfeit(self, table: _Table, error: BotError) -> None:
        state, seat = table.state, table.state.current_player
        name = self._players[seat ^ (table.number & 1)].name
        detail = f"game {table.number + 1}, move {state.version + 1}: {name} {error}"
        table.forfeit = Result.forfeit(state, seat, error.reason, detail)
        table.side_to_move = None

    def _awaiter(self, side: int) -> "Awaiter":
        if side not in self._awaiters:
            from lost_cities_engine.arena.awaiting import Awaiter

            self._awaiters[side] = Awaiter()
            self._cleanup.callback(self._awaiters[side].close)
        return self._awaiters[side]
