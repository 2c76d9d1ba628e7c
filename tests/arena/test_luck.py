import itertools
import statistics

import numpy as np
import pytest

from lost_cities_engine import GameState, Rules
from lost_cities_engine.agents.bot import UnsupportedRulesError
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.arena.analysis import analyze
from lost_cities_engine.arena.luck import game_luck, itemized_luck
from lost_cities_engine.arena.play import play_games
from lost_cities_engine.game.record import Record
from lost_cities_engine.game.result import Reason, Result
from lost_cities_engine.policy.file import shipped
from lost_cities_engine.policy.network import Critic
from tests.support.policies import untrained

TINY = Rules(n_colors=2, n_ranks=2, n_handshakes=2, hand_size=1, expedition_penalty=-1)


def wrong_critic(rules):
    """Far from the truth and far from zero, which must not matter."""
    file = untrained(rules)
    weights = file.critic.weights
    loud = {"output": 10 * weights["output"], "output_bias": weights["output_bias"] + 5}
    return Critic(weights | loud, [rules])


def test_luck_is_unbiased_over_every_deal_of_a_small_game():
    agent, critic, lucks = built_in("heuristic"), wrong_critic(TINY), []
    for order in sorted(set(itertools.permutations(TINY.cards))):
        if order[:2] != ((0, 0), (1, 2)):
            continue
        state = GameState.from_order(TINY, order, stall_rule=True)
        while not state.terminal:
            state.push(agent(state.view(state.current_player)))
        lucks.append(sum(itemized_luck(critic, state, 0).moves))
    assert statistics.stdev(lucks) > 1
    assert statistics.fmean(lucks) == pytest.approx(0, abs=1e-9)


def test_the_luck_of_the_deal_is_unbiased():
    deals = (GameState.deal(Rules(), seed) for seed in range(400))
    critic = wrong_critic(Rules())
    lucks = [game_luck(critic, deal, 0) for deal in deals]
    assert abs(statistics.fmean(lucks)) < 3 * statistics.stdev(lucks) / 400**0.5


def games_of(first, second, count, rules=Rules()):  # noqa: B008 - Rules are immutable
    players = built_in(first, 0), built_in(second, 1)
    return list(play_games(*players, rules, count, seed=0, paired=False))


def test_the_shipped_critic_takes_most_variance_away_and_adds_no_bias():
    games = games_of("deep-cfr", "deep-cfr", 200)
    margins = np.array([game.result.margin(0) for game in games])
    lucks = np.array([game_luck(shipped().critic, game.state, 0) for game in games])
    assert margins.var() > 12 * (margins - lucks).var()
    assert abs(lucks.mean()) < 3 * lucks.std() / 200**0.5


def test_both_games_of_a_pair_have_the_same_deal_luck():
    pair = play_games(built_in("heuristic"), built_in("random", 0), Rules(), 2, seed=0)
    first, second = (itemized_luck(shipped().critic, game.state, 5).deal for game in pair)
    assert first == second != 0


def test_an_analysis_adds_up_and_blames_the_weaker_seat():
    (game,) = games_of("deep-cfr", "random", 1)
    record = game.record()
    found = analyze(record)
    assert found == analyze(record)
    assert len(found.expected) == len(record.actions) + 1
    assert found.luck == pytest.approx(found.deal_luck + sum(found.draw_luck))
    parts = found.start + found.luck + found.decisions[0] - found.decisions[1] + found.unexplained
    assert parts == pytest.approx(game.result.margin(0))
    assert found.decisions[0] == 0
    assert found.decisions[1] < -50
    assert {mistake.seat for mistake in found.mistakes} == {1}
    costs = [mistake.cost for mistake in found.mistakes]
    assert costs == sorted(costs, reverse=True)


def test_moves_are_judged_without_the_hidden_cards():
    (game,) = games_of("random", "random", 1)
    worst = next(m for m in analyze(game.record()).mistakes if m.seat == 0 and m.move % 2)
    state = game.state.at(worst.move)

    def mistakes_of_seat_0(world):
        record = Record.of(world, "g", ("a", "b"), Result.forfeit(world, 0, Reason.RESIGNED, ""))
        return [mistake for mistake in analyze(record).mistakes if mistake.move == worst.move]

    assert all(mistakes_of_seat_0(state.view(0).sample(seed)) == [worst] for seed in range(3))


def test_rules_with_no_critic_are_named():
    with pytest.raises(UnsupportedRulesError, match="n_ranks=2"):
        analyze(games_of("random", "random", 1, TINY)[0].record())
