from collections.abc import Sequence

from lost_cities_engine.agents.bot import Agent
from lost_cities_engine.game.state import View

class RandomAgent(Agent):
    """Takes any legal action, each as likely as the next."""

    name: str
    def __init__(self, seed: int | None = None) -> None: ...
    def decide(self, views: Sequence[View]) -> list[int]: ...

class DiscardOnlyAgent(Agent):
    """Discards a random card and draws from the deck, so it always scores 0."""

    name: str
    def __init__(self, seed: int | None = None) -> None: ...
    def decide(self, views: Sequence[View]) -> list[int]: ...
