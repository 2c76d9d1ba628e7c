from collections.abc import Sequence

from lost_cities_engine.agents.bot import Agent
from lost_cities_engine.game.state import View

class HeuristicAgent(Agent):
    """Takes the action after which a rule-of-thumb estimate of its final margin is highest."""

    name: str
    def decide(self, views: Sequence[View]) -> list[int]: ...
