"""A trained policy as a player."""

from collections import defaultdict
from collections.abc import Sequence

from lost_cities_engine.agents.bot import Agent, UnsupportedRulesError
from lost_cities_engine.game.rules import Rules
from lost_cities_engine.game.state import View
from lost_cities_engine.policy.file import PolicyFile


class NeuralAgent(Agent):
    """Takes the policy's likeliest action, which wins more than sampling does."""

    def __init__(self, file: PolicyFile, name: str = "deep-cfr") -> None:
        self.file = file
        self.name = name

    def check_rules(self, rules: Rules) -> None:
        if not self.file.covers(rules):
            covered = "; ".join(known.name for known in self.file.metadata.rules)
            raise UnsupportedRulesError(
                f"{self.name} was not trained for the rules {rules.name}; it plays {covered}"
            )

    def decide(self, views: Sequence[View]) -> list[int]:
        places: defaultdict[Rules, list[int]] = defaultdict(list)
        for place, view in enumerate(views):
            places[view.rules].append(place)
        actions = [0] * len(views)
        for rules, group in places.items():
            self.check_rules(rules)
            odds = self.file.policy.probabilities([views[place] for place in group])
            for place, action in zip(group, odds.argmax(1).tolist(), strict=True):
                actions[place] = action
        return actions
