"""The proof that this is CFR: games small enough to solve, with the real traversal and networks."""

import numpy as np
import pytest
import torch

from lost_cities_engine import InputError, Rules
from lost_cities_engine.agents.neural import NeuralAgent
from lost_cities_engine.arena.play import play_games
from lost_cities_engine.arena.statistics import summarize
from lost_cities_engine.deep_cfr import networks
from lost_cities_engine.deep_cfr.best_response import GameTree, all_deals
from lost_cities_engine.deep_cfr.config import Config
from lost_cities_engine.deep_cfr.learner import Learner
from lost_cities_engine.deep_cfr.responder import train_responder
from lost_cities_engine.deep_cfr.team import Team
from lost_cities_engine.policy.file import Metadata, PolicyFile
from lost_cities_engine.policy.network import Critic, Policy

ONE_COLOR = Rules(n_colors=1, n_ranks=5, n_handshakes=1, hand_size=1, expedition_penalty=-4)
SHORT = Rules(n_colors=1, n_ranks=5, n_handshakes=1, hand_size=2, expedition_penalty=-7)
TWO_COLORS = Rules(n_colors=2, n_ranks=2, n_handshakes=0, hand_size=1, expedition_penalty=-2)
SMALL = {"width": 32, "blocks": 1, "games": 32, "exploration": 0.1, "reservoir": 10_000}


def uniform(rules):
    return PolicyFile(*networks.fresh_weights(rules, 32, 1, seed=0), Metadata((rules,)))


def trained(rules, iterations):
    config = Config(rules=(rules,), iterations=iterations, polish=0, **SMALL)
    learner = Learner(config, Team(), uniform(rules))
    for iteration in range(iterations):
        learner.iterate(iteration / iterations)
    return learner


def expected_margin(state, policy):
    """Seat 0's, by plain recursion."""
    if state.terminal:
        return state.score(0) - state.score(1)
    [odds], total = policy.probabilities([state.view(state.current_player)]), 0
    for action in odds.nonzero()[0]:
        state.push(action)
        total += odds[action] * expected_margin(state, policy)
        state.pop()
    return total


def test_the_best_response_in_a_game_that_can_be_worked_by_hand():
    # One card each and no deck: seat 0 lays a 2 or a 3 and the game is over. With the penalty a 3
    # scores 1 and a 2 nothing, so a uniform seat 0 makes 1/4, and the best one makes 1/2.
    rules = Rules(n_colors=1, n_ranks=2, n_handshakes=0, hand_size=1, expedition_penalty=-2)
    gap = GameTree(rules).exploitability(uniform(rules).policy.probabilities)
    assert gap == pytest.approx((1 / 2 - 1 / 4) / 2)
    with pytest.raises(InputError, match="8 cards or fewer"):
        GameTree(Rules())


@pytest.mark.parametrize("rules", [ONE_COLOR, TWO_COLORS], ids=["one colour", "two colours"])
def test_the_strategy_network_s_exploitability_falls_toward_zero(rules):
    tree = GameTree(rules)
    policies = [uniform(rules).policy]
    policies += [Policy(trained(rules, length).fit_strategy(), [rules]) for length in (8, 60)]
    start, early, late = (tree.exploitability(policy.probabilities) for policy in policies)
    assert start > early > 3 * late >= 0
    assert late < 0.05 * start


def check_that_expectations_are_passed_up(monkeypatch):
    """With the policy held uniform, the critic must learn that policy's exact value."""
    monkeypatch.setattr(
        "lost_cities_engine.deep_cfr.losses.regret_loss",
        lambda actor, batch, mass: 0 * actor(batch.rows).sum((0, 2)),
    )
    critic = Critic(trained(SHORT, 40).mean_critic.export(), [SHORT])
    deals, policy = all_deals(SHORT), uniform(SHORT).policy
    exact = np.array([expected_margin(deal, policy) for deal in deals])
    exact = exact.reshape(-1, 2).mean(1).repeat(2)  # over the two orders of the deck
    error = np.abs(critic.values(deals) - exact).mean()
    assert error < 0.3, "the values are not the policy's expectation"


def test_values_are_passed_up_as_expectations(monkeypatch):
    check_that_expectations_are_passed_up(monkeypatch)


def test_passing_up_the_maximum_is_caught(monkeypatch):
    def below_the_best(rules, outputs, cells, policy):
        scores = networks.by_action(rules, outputs, cells)
        return scores - scores.masked_fill(cells < 0, -torch.inf).amax(1, keepdim=True)

    monkeypatch.setattr(networks, "advantages", below_the_best)
    with pytest.raises(AssertionError, match="not the policy's expectation"):
        check_that_expectations_are_passed_up(monkeypatch)


def test_a_responder_finds_nearly_all_of_a_planted_weakness():
    learner = trained(ONE_COLOR, 30)
    actor, critic = learner.mean_actor.export(), learner.mean_critic.export()
    sound = PolicyFile(actor, critic, Metadata((ONE_COLOR,)))
    timid = {**actor, "output_bias": actor["output_bias"].copy()}
    timid["output_bias"][0, [2, 4, 5]] = 100  # it discards every card
    target = PolicyFile(timid, critic, sound.metadata)

    def as_served(views):
        return np.eye(ONE_COLOR.n_actions)[NeuralAgent(target).decide(views)]

    def margin(file):
        games = play_games(NeuralAgent(file), NeuralAgent(target), ONE_COLOR, 3000, seed=0)
        return summarize(games).mean_margin

    config = Config(rules=(ONE_COLOR,), iterations=50, polish=0.5, **SMALL)
    most, found = (
        GameTree(ONE_COLOR).exploitability(as_served),
        margin(train_responder(target, config, sound)),
    )
    assert found == pytest.approx(most, rel=0.1)
    assert found > 1.5 * margin(sound)  # more than sound play wins without knowing the weakness
