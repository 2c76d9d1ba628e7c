from collections.abc import Sequence

from lost_cities_engine.agents.bot import Agent
from lost_cities_engine.game.state import View

WEIGHTS: dict[str, float]

class HeuristicAgent(Agent):
    """Takes the action after which a hand-made estimate of its final margin is highest."""

    name: str
    def __init__(self, weights: dict[str, float] | None = None) -> None: ...
    def decide(self, views: Sequence[View]) -> list[int]: ...
