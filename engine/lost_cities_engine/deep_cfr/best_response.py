"""Exact exploitability, for rule sets small enough to walk every deal and every move."""

from collections.abc import Callable, Sequence
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from lost_cities_engine.game.errors import InputError
from lost_cities_engine.game.rules import Rules
from lost_cities_engine.game.state import GameState, View

MOST_CARDS = 8
MOST_POSITIONS = 1_000_000

Strategy = Callable[[Sequence[View]], NDArray[np.float32]]
_Memory = tuple[object, object]  # for each seat, every hand that it has held


class GameTree:
    """Every history of a rule set, level by level, with the information sets that join them."""

    def __init__(self, rules: Rules) -> None:
        if rules.n_cards > MOST_CARDS:
            raise InputError(f"an exact best response needs rules of {MOST_CARDS} cards or fewer")
        self._n_actions = rules.n_actions
        self._levels: list[_Level] = []
        states, size = all_deals(rules), 0
        self._n_deals = len(states)
        # A seat recalls its own draws, which a view does not show once the card is in the hand.
        memories: list[_Memory] = [(state.hand(0), state.hand(1)) for state in states]
        while states:
            if (size := size + len(states)) > MOST_POSITIONS:
                raise InputError(f"these rules have over {MOST_POSITIONS:,} positions")
            self._levels.append(level := _Level(states, memories))
            states, memories = level.successors(states, memories)

    def exploitability(self, strategy: Strategy) -> float:
        """What a best response wins against the strategy, in points a game over both seats.

        It is 0 for an equilibrium and positive for anything else.
        """
        odds = [level.odds(strategy) for level in self._levels]
        return (self._best_response(0, odds) + self._best_response(1, odds)) / 2

    def _best_response(self, seat: int, odds: list[NDArray[np.float64]]) -> float:
        reach = [np.full(self._n_deals, 1 / self._n_deals)]  # by chance and the other seat
        for level, chances in zip(self._levels, odds, strict=True):
            reach.append(reach[-1][level.parents] * (1 if level.mover == seat else chances))
        values = np.zeros(0)  # the seat's margin, times the reach
        for level, weights in zip(self._levels[::-1], reach[-2::-1], strict=True):
            if level.mover == seat and len(values):
                choices = (level.sets, level.actions)
                totals = np.full((len(level.views), self._n_actions), -np.inf)
                totals[choices] = 0
                np.add.at(totals, choices, values)
                values = values * (totals.argmax(1)[level.sets] == level.actions)
            ended = weights * level.margins * (1 - 2 * seat)
            values = ended + np.bincount(level.parents, values, len(weights))
        return float(values.sum())


class _Level:
    """The histories of one length. An edge has a parent, an information set and an action."""

    def __init__(self, states: list[GameState], memories: list[_Memory]) -> None:
        self.mover = states[0].version // 2 % 2
        self.margins = np.array([s.score(0) - s.score(1) if s.terminal else 0 for s in states])
        numbers: dict[tuple[View, object], int] = {}
        edges: list[tuple[int, int, int]] = []
        for parent, (state, memory) in enumerate(zip(states, memories, strict=True)):
            if not state.terminal:
                known = (state.view(self.mover), memory[self.mover])
                number = numbers.setdefault(known, len(numbers))
                edges += [(parent, number, action) for action in state.legal_actions()]
        self.views = [view for view, _ in numbers]
        self.parents, self.sets, self.actions = np.array(edges, int).reshape(-1, 3).T

    def odds(self, strategy: Strategy) -> NDArray[np.float64]:
        if not self.views:
            return np.zeros(0)
        return strategy(self.views)[self.sets, self.actions].astype(float)

    def successors(
        self, states: list[GameState], memories: list[_Memory]
    ) -> tuple[list[GameState], list[_Memory]]:
        children, recalled = [], []
        for parent, action in zip(self.parents.tolist(), self.actions.tolist(), strict=True):
            children.append(child := states[parent].copy())
            child.push(action)
            memory = list(memories[parent])
            memory[self.mover] = (memory[self.mover], child.hand(self.mover))
            recalled.append((memory[0], memory[1]))
        return children, recalled


def all_deals(rules: Rules) -> list[GameState]:
    """Each as likely as the next: handshakes count as different cards, so some deals repeat."""
    size, cards = rules.hand_size, rules.cards
    deals = []
    for order in permutations(range(rules.n_cards)):
        first, second, deck = order[:size], order[size : 2 * size], order[2 * size :]
        if list(first) == sorted(first) and list(second) == sorted(second):
            hands = [[cards[index] for index in hand] for hand in (first, second)]
            rest = [cards[index] for index in deck]
            deals.append(GameState.from_deal(rules, hands, rest, stall_rule=True))
    return deals
