"""The items that need no server: awkward positions, whole games and timing."""

import inspect
import statistics
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from lost_cities.sdk.check.finding import Finding
from lost_cities.sdk.python_bot import PythonPlayer
from lost_cities_engine import Phase, Rules, View
from lost_cities_engine.agents.baselines import RandomAgent
from lost_cities_engine.agents.bot import Bot, Decision, Player
from lost_cities_engine.arena.game import Game
from lost_cities_engine.arena.play import play_games
from lost_cities_engine.game.result import Reason

SEED = 0  # so that a bot meets the same positions in every run
_GAMES_TO_SEARCH = 400
_TRIALS = 20  # the most positions of one kind, and the most whole games
_ITEM_SECONDS = 5  # a slow bot is shown fewer of them

Edge = Callable[[View], bool]


def _nothing_playable(view: View) -> bool:
    return view.phase is Phase.CARD and not any(map(view.can_play, view.hand))


def _tempting_redraw(view: View) -> bool:
    """The card just discarded fits the seat's own expedition, and no other pile's does."""
    useful = [color for color, pile in enumerate(view.piles) if pile and view.can_play(pile[-1])]
    return useful == [view.pending_color]


EDGES: dict[str, Edge] = {
    "the first move": lambda view: view.version == 0,
    "the last card": lambda view: view.phase is Phase.CARD and view.deck_size == 1,
    "nothing playable": _nothing_playable,
    "the forbidden redraw": _tempting_redraw,
    "closed piles": lambda view: view.turn_count >= 2 * view.rules.n_cards,
}
ITEMS = (*EDGES, "whole games", "timing")


def check_positions(player: Player, rules: Rules, move_time: float) -> Iterator[Finding]:
    """One finding for each of ITEMS."""
    examiner = _Examiner(player)
    # One match for all, so that an async bot keeps one event loop.
    match = play_games(
        examiner,
        RandomAgent(SEED),
        rules,
        len(ITEMS) * _GAMES_TO_SEARCH,
        seed=SEED,
        paired=False,
        move_time=move_time,
        at_once=1,
    )
    with closing(match) as games:
        for name, edge in EDGES.items():
            if name == "the forbidden redraw" and _keeps_state(player):
                edge = _nothing_playable  # it may plan a turn whole, so it makes the discard itself
            yield _check_edge(name, edge, examiner, games)
        yield from _check_games(examiner, games, move_time)


def _keeps_state(player: Player) -> bool:
    return isinstance(player, PythonPlayer) and player.keeps_state


def _check_edge(name: str, edge: Edge, examiner: "_Examiner", games: Iterator[Game]) -> Finding:
    examiner.edge, met, started = edge, 0, time.monotonic()
    for game in islice(games, _GAMES_TO_SEARCH):
        if game.result.forfeited:
            return Finding(name, False, _cause(game), game.record())
        met += bool(examiner.turns)
        if met == _TRIALS or (met and time.monotonic() - started > _ITEM_SECONDS):
            break
    if not met:
        return Finding(name, None, "no such position arose under these rules")
    return Finding(name, True, _count(met, "position"))


class _Turn(NamedTuple):
    seconds: float
    move: int
    game: Game


def _check_games(
    examiner: "_Examiner", games: Iterator[Game], move_time: float
) -> Iterator[Finding]:
    examiner.edge, started = None, time.monotonic()
    turns: list[_Turn] = []
    for played, game in enumerate(islice(games, _TRIALS), 1):  # noqa: B007
        turns += (_Turn(seconds, 2 * turn + 1, game) for turn, seconds in examiner.turns.items())
        if game.result.forfeited or time.monotonic() - started > _ITEM_SECONDS:
            break
    if not game.result.forfeited:
        yield Finding("whole games", True, f"{_count(played, 'game')} with no forfeit")
        yield _timing(turns, move_time)
        return
    yield Finding("whole games", False, _cause(game), game.record())
    if game.result.reason is Reason.TIMEOUT:
        yield Finding("timing", False, _cause(game), game.record())
    else:
        yield Finding("timing", None, "it needs whole games")


def _timing(turns: list[_Turn], move_time: float) -> Finding:
    """A server's allowance is for a whole turn, the card and the draw together."""
    slowest = max(turns, key=lambda turn: turn.seconds)
    if slowest.seconds > move_time:
        cause = f"move {slowest.move}: the turn took {slowest.seconds:.2f} s, of {move_time:g} s"
        return Finding("timing", False, cause, slowest.game.record())
    usual = statistics.median(turn.seconds for turn in turns)
    times = f"{1000 * usual:,.2f} ms a turn, {1000 * slowest.seconds:,.2f} ms at worst"
    return Finding("timing", True, f"{times}, of {move_time:g} s")


def _cause(game: Game) -> str:
    return game.result.detail.partition(", ")[2]  # the game's number would only mislead


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


class _Examiner(Player):
    """Moves at random until `edge` holds, and gives that one turn to a new bot of the player's.

    With no edge the bot takes every turn. `turns` has the seconds of those in the latest game.
    """

    def __init__(self, player: Player) -> None:
        self.name = player.name
        self.edge: Edge | None = None
        self.turns: dict[int, float] = {}
        self._player, self._stand_in = player, RandomAgent(SEED + 1)

    def new_bot(self) -> Bot:
        turns: dict[int, float] = {}
        self.turns, bot = turns, self._player.new_bot()

        async def timed(answer: Awaitable[Decision], turn: int) -> Decision:
            started = time.perf_counter()
            decision = await answer
            turns[turn] += time.perf_counter() - started
            return decision

        def decide(view: View) -> Decision | Awaitable[Decision]:
            turn = view.turn_count
            if self.edge and turn not in turns and (turns or not self.edge(view)):
                return self._stand_in(view)
            started = time.perf_counter()
            answer = bot(view)
            turns[turn] = turns.get(turn, 0) + time.perf_counter() - started
            return timed(answer, turn) if inspect.isawaitable(answer) else answer

        return decide
