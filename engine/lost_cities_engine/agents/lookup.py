"""The built-in agents, by name."""

from lost_cities_engine.agents.baselines import DiscardOnlyAgent, RandomAgent
from lost_cities_engine.agents.bot import Agent
from lost_cities_engine.agents.heuristic import HeuristicAgent
from lost_cities_engine.game.errors import InputError

BUILT_INS = ("random", "discard-only", "heuristic", "deep-cfr")


def built_in(name: str, seed: int | None = None) -> Agent:
    """A new agent. With a seed, the same calls get the same answers."""
    match name:
        case "random":
            return RandomAgent(seed)
        case "discard-only":
            return DiscardOnlyAgent(seed)
        case "heuristic":
            return HeuristicAgent()
        case "deep-cfr":  # imported here because numpy is slow to load
            from lost_cities_engine.agents.neural import NeuralAgent
            from lost_cities_engine.policy.file import shipped

            return NeuralAgent(shipped())
    raise InputError(f"no built-in agent is named {name!r:.80}; there are {', '.join(BUILT_INS)}")
