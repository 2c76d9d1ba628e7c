from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import assume, given

from lost_cities_engine import PRESETS, GameState, InputError, Rules
from lost_cities_engine.agents.bot import UnsupportedRulesError
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.agents.neural import NeuralAgent
from lost_cities_engine.arena.play import play_games
from lost_cities_engine.arena.statistics import summarize
from lost_cities_engine.policy.file import SHIPPED, shipped
from lost_cities_engine.policy.network import features
from tests.support.policies import untrained
from tests.support.rule_sets import positions, random_game, seeds


def views_of_a_game(rules, seed=0):
    return [s.view(s.current_player) for s in random_game(rules, seed) if not s.terminal]


@given(positions(), seeds)
def test_redealing_the_unseen_cards_changes_no_feature_and_no_output(state, seed):
    assume(not state.terminal)
    seat, policy = state.current_player, untrained(state.rules).policy
    view, redealt = state.view(seat), state.view(seat).sample(seed)
    assert np.array_equal(features(view), features(redealt.view(seat)))
    assert np.array_equal(*policy.probabilities([view, redealt.view(seat)]))
    # Training cuts the policy's features from the critic's, which are made from the whole state.
    assert np.array_equal(features(view), features(redealt)[:, : features(view).shape[1]])


def test_the_critic_sees_the_other_hand():
    view = GameState.deal(Rules(), 1).view(0)
    assert len(set(shipped().critic.values([view.sample(seed) for seed in range(5)]))) == 5


@given(positions())
def test_the_critic_ignores_the_order_of_the_deck_and_is_exact_at_the_end(state):
    reordered = state.copy()
    for place in range(state.deck_size // 2):
        reordered.swap_deck(place, state.deck_size - 1 - place)
    value, other = untrained(state.rules).critic.values([state, reordered])
    assert value == other
    assert not state.terminal or value == state.score(0) - state.score(1)


@given(positions())
def test_every_distinct_legal_action_and_no_other_has_some_probability(state):
    assume(not state.terminal)
    view = state.view(state.current_player)
    firsts = {(action.kind, action.card): action.id for action in reversed(view.actions())}
    [odds] = untrained(state.rules).policy.probabilities([view])
    assert len(odds) == state.rules.n_actions
    assert odds.nonzero()[0].tolist() == sorted(firsts.values())
    assert odds.sum() == pytest.approx(1, abs=1e-5)


@given(positions())
def test_features_are_of_modest_size_under_any_rules(state):
    assume(not state.terminal)
    assert np.abs(features(state)).max() < 100


def test_renaming_the_colours_renames_the_rows():
    state = GameState.deal(Rules(), 3)
    renamed = GameState.from_order(Rules(), [(4 - color, rank) for color, rank in state.order])
    assert np.array_equal(features(state), features(renamed)[::-1])
    assert np.allclose(*shipped().critic.values([state, renamed]), atol=1e-3)


def test_a_position_plays_the_same_alone_in_a_batch_and_on_any_thread():
    agent = NeuralAgent(shipped())
    five, six = (views_of_a_game(rules) for rules in PRESETS.values())
    alone = [shipped().policy.probabilities([view])[0] for view in five]
    assert np.array_equal(alone, shipped().policy.probabilities(five))
    mixed = [view for pair in zip(five, six, strict=False) for view in pair]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(agent.decide, [mixed] * 8)) == [list(map(agent, mixed))] * 8
    assert agent.decide([]) == []


def test_a_policy_that_loves_the_piles_still_ends_a_game_under_the_plain_rules():
    greedy = untrained(Rules())
    greedy.policy.weights["output_bias"][0, 0] = 50
    agent = NeuralAgent(type(greedy)(greedy.policy.weights, greedy.critic.weights, greedy.metadata))
    state = GameState.deal(Rules(), 0)
    while not state.terminal and state.turn_count < 1000:
        state.push(agent(state.view(state.current_player)))
    assert 120 < state.turn_count < 1000


def test_what_a_network_cannot_judge_is_refused():
    agent, state = NeuralAgent(shipped()), GameState.deal(Rules(), 0)
    other = GameState.deal(Rules(n_ranks=12), 0)
    with pytest.raises(UnsupportedRulesError, match="n_ranks=12; it plays classic; six-colors"):
        agent(other.view(0))
    with pytest.raises(InputError, match="not trained for the rules n_ranks=12"):
        shipped().critic.values([other])
    with pytest.raises(InputError, match="one rule set"):
        shipped().critic.values([state, GameState.deal(Rules(n_colors=6), 0)])
    with pytest.raises(InputError, match="seat that is to move"):
        agent(state.view(1))
    with pytest.raises(InputError, match="seat that is to draw"):
        shipped().critic.draw_luck([state])
    with pytest.raises(TypeError):
        shipped().policy.probabilities([state])


@pytest.mark.parametrize("rules", PRESETS.values(), ids=PRESETS)
def test_the_shipped_policy_is_strong_and_its_critic_knows_the_outcome(rules):
    agent = NeuralAgent(shipped())
    assert summarize(play_games(agent, built_in("heuristic"), rules, 400, seed=1)).mean_margin > 10
    games = [game.state for game in play_games(agent, agent, rules, 100, seed=1, paired=False)]
    late = shipped().critic.values([game.at(game.version - 7) for game in games])
    assert np.abs(late - shipped().critic.values(games)).mean() < 5
    assert SHIPPED.stat().st_size < 5_000_000
