"""The games that decide whether a trained policy is registered."""

from lost_cities.store.jobs import GateMatch
from lost_cities_engine import Rules
from lost_cities_engine.agents.bot import Agent
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.agents.neural import NeuralAgent
from lost_cities_engine.arena.play import play_games
from lost_cities_engine.arena.statistics import Tally
from lost_cities_engine.policy.file import PolicyFile

BASELINES = ("random", "discard-only")
BASELINE_PAIRS = 250  # under each rule set
CURRENT_PAIRS = 5_000  # in all; enough to see a gain of about a point a game


def play_gate(file: PolicyFile, current: NeuralAgent | None) -> tuple[GateMatch, ...]:
    """The deals are drawn now, so no training can have seen them."""
    candidate, rule_sets = NeuralAgent(file, "the new policy"), file.metadata.rules
    matches = []
    for rules in rule_sets:
        for name in BASELINES:
            tally = Tally(paired=True)
            _play(tally, candidate, built_in(name), rules, BASELINE_PAIRS)
            matches.append(_judge(f"{name} ({rules.name})" if rule_sets[1:] else name, tally))
    if current is not None:
        tally, shared = Tally(paired=True), current.file.metadata.rules
        for rules in shared:
            _play(tally, candidate, current, rules, CURRENT_PAIRS // len(shared))
        matches.append(_judge(current.name, tally))
    return tuple(matches)


def _play(tally: Tally, candidate: Agent, opponent: Agent, rules: Rules, pairs: int) -> None:
    for game in play_games(candidate, opponent, rules, 2 * pairs):
        tally.add(game.result, game.seat)


def _judge(opponent: str, tally: Tally) -> GateMatch:
    summary = tally.summary()
    margin, error = summary.mean_margin, summary.margin_error
    assert margin is not None and error is not None
    return GateMatch(opponent, summary.games, summary.win_rate, margin, error, margin > error)
