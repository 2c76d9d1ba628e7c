from collections.abc import Sequence
from contextlib import ExitStack
from typing import final

from lost_cities_engine.agents.bot import Player
from lost_cities_engine.arena.game import Game
from lost_cities_engine.game.rules import Rules

@final
class Room:
    def __init__(
        self, players: tuple[Player, Player], move_time: float | None, cleanup: ExitStack
    ) -> None:
        """`cleanup` is given the closing of any thread that the bots need."""

    def play(self, rules: Rules, deals: Sequence[tuple[int, int]]) -> list[Game]:
        """Play a game for each number and seed, all at once."""
