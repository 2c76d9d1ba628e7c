"""The games that decide whether a trained policy is registered."""

from collections.abc import Sequence

from lost_cities.store.jobs import GateMatch
from lost_cities_engine import Rules
from lost_cities_engine.agents.bot import Agent
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.agents.neural import NeuralAgent
from lost_cities_engine.arena.luck import luck_of_moves
from lost_cities_engine.arena.play import play_games
from lost_cities_engine.arena.statistics import Tally
from lost_cities_engine.policy.file import PolicyFile

BASELINES = ("random", "discard-only")
BASELINE_PAIRS = 250  # under each rule set
CURRENT_PAIRS = 3_000  # in all; between strong policies, enough to see a gain of half a point


def play_gate(file: PolicyFile, current: NeuralAgent | None) -> tuple[GateMatch, ...]:
    """The deals are drawn now, so no training can have seen them."""
    rule_sets = file.metadata.rules
    matches = []
    for rules in rule_sets:
        for name in BASELINES:
            label = f"{name} ({rules.name})" if rule_sets[1:] else name
            matches.append(_match(label, file, built_in(name), [rules], BASELINE_PAIRS))
    if current is not None:
        shared = current.file.metadata.rules
        matches.append(_match(current.name, file, current, shared, CURRENT_PAIRS // len(shared)))
    return tuple(matches)


def _match(
    label: str, file: PolicyFile, opponent: Agent, rule_sets: Sequence[Rules], pairs: int
) -> GateMatch:
    """The margin is less luck, by the new policy's own critic."""
    tally = Tally(paired=True)
    for rules in rule_sets:
        for game in play_games(NeuralAgent(file, "the new policy"), opponent, rules, 2 * pairs):
            tally.add(game.result, game.seat, sum(luck_of_moves(file.critic, game.state)))
    summary = tally.summary()
    margin, error = summary.adjusted_margin, summary.adjusted_margin_error
    assert margin is not None and error is not None
    return GateMatch(label, summary.games, summary.win_rate, margin, error, margin > error)
