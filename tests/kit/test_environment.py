import numpy as np
import pytest
from hypothesis import given
from pettingzoo.test import api_test, render_test, seed_test

from lost_cities.sdk.environment import env
from lost_cities_engine import IllegalActionError, Rules
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.agents.planes import action_mask, observation, observation_size
from tests.support.rule_sets import LARGEST, positions


@pytest.mark.filterwarnings("ignore:Observation")  # PettingZoo's advice against masks in a Dict
@pytest.mark.parametrize("rules", [Rules(), LARGEST])
def test_pettingzoos_own_tests(rules):
    api_test(env(rules), num_cycles=500)
    seed_test(lambda: env(rules), num_cycles=200)
    render_test(lambda render_mode: env(rules, render_mode=render_mode))


@pytest.mark.parametrize("reward", ["win", "margin"])
def test_both_agents_get_their_reward(reward):
    game, rewards = env(reward=reward), {}
    bots = {"player_0": built_in("random", 0), "player_1": built_in("heuristic")}
    game.reset(seed=0)
    with pytest.raises(IllegalActionError):
        game.step(16)
    for agent in game.agent_iter():
        _, rewards[agent], over, _, info = game.last()
        game.step(None if over else bots[agent](game.view(agent)))
    won = 1 if reward == "win" else abs(info["margin"])
    assert rewards == {"player_0": -won, "player_1": won}


@given(positions())
def test_an_observation_is_the_view(state):
    for view in (state.view(0), state.view(1)):
        rules, seen = view.rules, observation(view)
        expected = np.zeros((8, rules.n_colors, rules.n_ranks + 1))
        groups = [
            view.hand,
            sum(view.my_expeditions, ()),
            sum(view.opponent_expeditions, ()),
            view.known_cards(view.seat),
            view.opponent_known,
            view.unseen,
            sum(view.piles, ()),
        ]
        for plane, cards in zip(expected, groups, strict=False):
            for card in cards:
                plane[card] += 1
        for pile in view.piles:
            for index, card in enumerate(pile):
                expected[7][card] = len(pile) - index
        slots = [number for color, rank in view.hand for number in (color + 1, rank)]
        slots += [0] * (2 * rules.hand_size - len(slots))
        pending = 0 if view.pending_color is None else view.pending_color + 1
        numbers = [view.my_turn, view.phase - 1, pending, view.deck_size, view.turn_count]
        assert seen.tolist() == [*expected.ravel(), *slots, *numbers]
        assert len(seen) == observation_size(rules)
        assert np.flatnonzero(action_mask(view)).tolist() == view.legal_actions()
