"""A player's thinking for the runner: off the event loop, and no game waiting on another."""

import asyncio
import inspect
import queue
import threading
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple

from lost_cities_engine import View
from lost_cities_engine.agents.bot import Agent, Bot, Noted, Player
from lost_cities_engine.agents.turns import has_draw_to_come, whole_turns
from lost_cities_engine.arena.faults import BotError, read_decision


class Answer(NamedTuple):
    """One or two actions that finish the turn, or the fault that forfeits the game."""

    game_id: str
    view: View
    actions: tuple[int, ...] = ()
    note: str = ""
    fault: BotError | None = None


class Minds:
    """`deliver` is called on the event loop, with answers as they become ready."""

    def __init__(self, player: Player, deliver: Callable[[list[Answer]], None]) -> None:
        self._player, self._deliver = player, deliver
        self._loop = asyncio.get_running_loop()
        self._bots: dict[str, list[Bot]] = {}  # filled by the thread that needs the bot first
        self._jobs: queue.SimpleQueue[Callable[[], list[Answer]] | None] = queue.SimpleQueue()
        self._threads = self._busy = 0

    def think(self, turns: Sequence[tuple[str, View]]) -> None:
        if not turns:
            return
        if isinstance(self._player, Agent):
            self._submit(partial(self._decide_all, self._player, turns))
            return
        for game_id, view in turns:
            self._submit(partial(self._decide, self._bots.setdefault(game_id, []), game_id, view))

    def forget(self, game_id: str) -> None:
        self._bots.pop(game_id, None)

    def close(self) -> None:
        for _ in range(self._threads):
            self._jobs.put(None)

    def _submit(self, job: Callable[[], list[Answer]]) -> None:
        # Not a ThreadPoolExecutor: a bot that hangs must neither fill the pool nor block exit.
        self._busy += 1
        if self._busy > self._threads:
            self._threads += 1
            threading.Thread(target=self._work, name="bot", daemon=True).start()
        self._jobs.put(job)

    def _work(self) -> None:
        while job := self._jobs.get():
            answers = job()
            try:
                self._loop.call_soon_threadsafe(self._done, answers)
            except RuntimeError:  # the runner has stopped
                return

    def _done(self, answers: list[Answer]) -> None:
        self._busy -= 1
        self._deliver(answers)

    def _decide_all(self, agent: Agent, turns: Sequence[tuple[str, View]]) -> list[Answer]:
        try:
            for rules in {view.rules for _, view in turns}:
                agent.check_rules(rules)
            decided = whole_turns(agent, [view for _, view in turns])
        except Exception as error:
            if len(turns) > 1:  # forfeit only the games that it cannot play
                return [answer for turn in turns for answer in self._decide_all(agent, [turn])]
            return [Answer(*turns[0], fault=BotError.of(error))]
        return [
            Answer(game_id, view, actions)
            for (game_id, view), actions in zip(turns, decided, strict=True)
        ]

    def _decide(self, held: list[Bot], game_id: str, view: View) -> list[Answer]:
        try:
            if not held:
                self._player.check_rules(view.rules)
                held.append(self._player.new_bot())
            action, note = self._ask(held[0], view)
            if not has_draw_to_come(view):
                return [Answer(game_id, view, (action,), note)]
            draw, draw_note = self._ask(held[0], view.after(action))
            note = f"{note}\n{draw_note}".strip()
            return [Answer(game_id, view, (action, draw), note)]
        except BaseException as error:  # a bot's sys.exit forfeits one game, like any fault
            return [Answer(game_id, view, fault=BotError.of(error))]

    def _ask(self, bot: Bot, view: View) -> Noted:
        answer: object = bot(view)
        if type(answer) is not int and inspect.isawaitable(answer):
            answer = asyncio.run_coroutine_threadsafe(_awaited(answer), self._loop).result()
            if isinstance(answer, BotError):
                raise answer
        return read_decision(view, answer)


async def _awaited(answer: Awaitable[object]) -> object:
    try:
        return await answer
    except (Exception, SystemExit) as error:
        return BotError.of(error)
