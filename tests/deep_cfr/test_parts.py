"""The traversal, the torch networks and the memories, each against a plain calculation."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings

from lost_cities_engine import GameState, Rules
from lost_cities_engine.deep_cfr import networks
from lost_cities_engine.deep_cfr.experience import Collector
from lost_cities_engine.deep_cfr.networks import Network
from lost_cities_engine.deep_cfr.regrets import match_regrets, trace_back
from lost_cities_engine.deep_cfr.reservoir import Reservoir
from lost_cities_engine.deep_cfr.traversal import COLUMN_BITS, Traversal
from lost_cities_engine.policy import features as sizes
from lost_cities_engine.policy.file import shipped
from lost_cities_engine.policy.network import POOLING, features
from tests.support.policies import untrained
from tests.support.rule_sets import NO_DECK, rule_sets


def collect(file, rules, games=64):
    collector = Collector(Traversal(rules, games, 32, seed=0), torch.device("cpu"))
    nets = Network(file.policy.weights), Network(file.critic.weights)
    return collector.collect(*nets, exploration=0.1, trace=0.8, refund=0)


@pytest.mark.parametrize("rules", [Rules(), Rules(n_colors=1, n_ranks=15, hand_size=3)], ids=str)
def test_the_torch_networks_equal_the_served_ones(rules):
    file = untrained(rules)
    # Staggered games have made a random number of turns; one that has made none is a plain deal.
    traversal = Traversal(rules, 1, 40, seed=(seed := _unstaggered_seed(rules)))
    state = GameState.deal(rules, seed, stall_rule=True)
    actor, critic = Network(file.policy.weights), Network(file.critic.weights)
    for step in range(20):
        rows, seat = torch.tensor(traversal.features), state.current_player
        assert np.array_equal(rows[:, 0], features(state))
        to_come = networks.value(critic(rows)).item() * sizes.stake(rules) * (1 - 2 * seat)
        margin = state.score(0) - state.score(1)
        assert margin + to_come == pytest.approx(file.critic.values([state])[0], abs=1e-2)

        traversal.advance(actor(rows).numpy(force=True), 0.5, 0)
        record = {name: array[step] for name, array in traversal.record().items()}
        served = file.policy.probabilities([state.view(seat)])
        fitted = networks.log_policy(rules, actor(rows), torch.tensor(record["cells"])).exp()
        assert np.allclose(served, record["policy"], atol=1e-5)
        assert np.allclose(served, fitted.detach(), atol=1e-5)

        if (other := record["cards"][0, 1]) >= 0:
            swapped = state.copy()
            swapped.swap_deck(0, state.deck.index(divmod(other, 1 << COLUMN_BITS)))
            swapped.push(record["actions"][0])
            assert np.array_equal(traversal.swapped[:, 0], features(swapped))
            luck = networks.luck(rules, critic(rows), rows, torch.tensor(record["cards"]))[0, 0]
            points = luck.item() * sizes.stake(rules) * (1 - 2 * seat)
            assert points == pytest.approx(file.critic.draw_luck([state])[0], abs=1e-2)
        state.push(record["actions"][0])
        gain = (state.score(0) - state.score(1) - margin) * (1 - 2 * seat)
        assert record["rewards"][0] * sizes.stake(rules) == pytest.approx(gain, abs=1e-3)
        assert record["signs"][0] == (1 if state.current_player == seat else -1)


def _unstaggered_seed(rules):
    def fresh(seed):
        dealt = features(GameState.deal(rules, seed))
        return np.array_equal(Traversal(rules, 1, 1, seed).features[:, 0], dealt)

    return next(filter(fresh, range(1000)))


def test_the_gradients_are_those_of_plain_torch():
    network = Network(untrained(Rules()).critic.weights)
    rows = torch.tensor(Traversal(Rules(), 7, 1, seed=0).features)
    w = network.weights
    hidden = (rows @ w["input"]).relu()
    for (own, pool, spread), (pool_bias, spread_bias) in zip(w["blocks"], w["biases"], strict=True):
        summary = (POOLING * hidden.sum(0) @ pool + pool_bias).relu()
        hidden = hidden + (hidden @ own + summary @ spread + spread_bias).relu()
    ours, plain = (
        torch.autograd.grad(outputs.square().mean(), list(w.values()))
        for outputs in (network(rows), hidden @ w["output"] + w["output_bias"])
    )
    torch.testing.assert_close(ours, plain)


@settings(max_examples=15)
@given(rule_sets)
def test_any_rules_give_finite_samples_of_legal_actions(rules):
    samples = collect(untrained(rules), rules, games=4)
    assert samples.returns.isfinite().all()
    assert (samples.cells.gather(1, samples.actions[:, None]) >= 0).all()
    for cells in samples.cells[:, : 2 * rules.hand_size].tolist():
        scored = [cell for cell in cells if cell >= 0]
        assert len(set(scored)) == len(scored)
        assert all(
            cell % (1 << COLUMN_BITS) < sizes.policy_outputs(rules.n_ranks) for cell in scored
        )
    assert (samples.ratios[~samples.traversing] == 1).all()


def test_a_beginner_plays_when_it_can_draws_from_the_deck_and_is_known_to_the_critic_alone():
    traversal, file = Traversal(Rules(), 64, 32, seed=0), shipped()
    traversal.beginners = 0.5
    collector = Collector(traversal, torch.device("cpu"))
    nets = Network(file.policy.weights), Network(file.critic.weights)
    for _ in range(5):  # until the first deals, which have no beginner, are over
        samples = collector.collect(*nets, exploration=0.1, trace=0.8, refund=0)
    beginner, flags = ~samples.learning, samples.rows[0, :, -1]
    assert 0.15 < beginner.float().mean() < 0.35
    assert not (beginner & samples.traversing).any()
    assert torch.equal(flags > 0, beginner)
    assert samples.traversing[flags < 0].all()
    could_play = (samples.cells[:, :16:2] >= 0).any(1)
    discarded, took = (samples.actions < 16) & (samples.actions % 2 == 1), samples.actions > 16
    for choice in (could_play & discarded, took):
        assert choice[~beginner].any()
        assert not choice[beginner].any()


def test_games_without_a_deck_end_on_their_first_lay():
    samples = collect(untrained(NO_DECK), NO_DECK)
    assert (samples.cards < 0).all()
    assert (samples.returns <= 0).all()


def test_luck_averages_to_nothing_over_the_deck():
    state = GameState.deal(Rules(), 0)
    rows = torch.tensor(features(state))[:, None]
    deck = torch.tensor([[color << COLUMN_BITS | rank for color, rank in state.deck]])
    luck = networks.luck(Rules(), Network(shipped().critic.weights)(rows), rows, deck)
    assert luck.abs().max() > 0.1
    assert abs(luck.mean()) < 1e-5


def test_errors_are_traced_back_with_the_mover_s_sign_and_cut_by_exploring():
    def column(*values):
        return np.array(values, np.float32)[:, None]

    traced = trace_back(column(1, 2, 4, 8), column(1, -1, 0, 1), column(9, 2, 0.25, 1), 0.5)
    assert traced[:, 0].tolist() == [1 + 0.5 * 1.5, 2 - 0.5 * 0.25 * 4, 4, 8]


def test_regret_matching_drops_what_has_no_positive_regret():
    policy, regrets = np.array([[[0.5, 0.25, 0.25, 0]], [[0.5, 1, -2, 9]]], np.float32)
    matched = match_regrets(policy, regrets, np.array([[0, 1, 2, -1]], np.int16), mass=2)
    assert np.allclose(matched, [[0.5, 0.5, 0, 0]])


def test_weighted_batches_stand_for_all_of_the_samples():
    samples, rng = collect(shipped(), Rules()), torch.Generator().manual_seed(0)

    def surprise(batch):
        return 1 - batch.policy.gather(1, batch.actions[:, None])[:, 0]

    batches = [pair for _ in range(30) for pair in samples.batches(2, 256, rng)]
    weighted = np.mean([surprise(batch) @ weights for batch, weights in batches])
    assert weighted == pytest.approx(surprise(samples).mean().item(), rel=0.03)
    assert np.mean([surprise(batch).mean() for batch, _ in batches]) > 1.5 * weighted


def test_the_reservoir_weighs_iterations_linearly_and_skips_the_explorer():
    samples, rng = collect(untrained(Rules()), Rules(), games=8), torch.Generator().manual_seed(0)
    reservoir = Reservoir(Rules(), 5000)
    for iteration in range(1, 5):
        samples.policy[:, 0] = iteration * ~samples.traversing
        reservoir.add(samples, rng)
    shares = reservoir.policy[:, 0].long().bincount() / 5000
    assert shares.tolist() == pytest.approx([0, 0.1, 0.2, 0.3, 0.4], abs=0.025)
