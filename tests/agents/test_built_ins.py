import pytest
from hypothesis import given

from lost_cities_engine import GameState, IllegalActionError, InputError, Rules
from lost_cities_engine.agents.lookup import BUILT_INS, built_in
from lost_cities_engine.arena.play import play_games
from lost_cities_engine.arena.statistics import summarize
from tests.support.rule_sets import LARGEST, positions, rule_sets, seeds

RULE_BASED = ("random", "discard-only", "heuristic")


@pytest.mark.parametrize("name", RULE_BASED)
@given(state=positions())
def test_answers_are_legal_under_any_rules(name, state):
    mover = state.view(state.current_player)
    if mover.my_turn:
        assert built_in(name, 0)(mover) in state.legal_actions()
    with pytest.raises(IllegalActionError):
        built_in(name)(state.view(1 - state.current_player))


@given(rule_sets, seeds)
def test_discard_only_scores_nothing(rules, seed):
    for game in play_games(built_in("discard-only", 0), built_in("random", 0), rules, 2, seed=seed):
        assert game.result.scores[game.seat] == 0


def test_random_takes_every_action_and_follows_its_seed():
    views = [GameState.deal(Rules(), 0).view(0)] * 500
    actions = built_in("random", 7).decide(views)
    assert sorted(set(actions)) == views[0].legal_actions()
    assert actions == built_in("random", 7).decide(views) != built_in("random", 8).decide(views)


@pytest.mark.parametrize("opponent", ["random", "discard-only"])
@pytest.mark.parametrize(
    "rules",
    [
        Rules(),
        LARGEST,
        Rules(n_colors=3, n_ranks=6, hand_size=4, expedition_penalty=-8),
        Rules(min_rank=100, expedition_penalty=-350, n_handshakes=0),
        Rules(expedition_penalty=10, bonus_amount=-30, bonus_threshold=6),
    ],
    ids=lambda rules: rules.name,
)
def test_the_heuristic_beats_the_baselines(rules, opponent):
    games = play_games(built_in("heuristic"), built_in(opponent, 0), rules, 200, seed=0)
    assert summarize(games).win_rate > 0.85


def test_the_heuristic_ends_its_games_without_the_stall_rule():
    agent = built_in("heuristic")
    for seed in range(300):
        state = GameState.deal(Rules(), seed)
        while not state.terminal:
            state.push(agent(state.view(state.current_player)))
            assert state.turn_count < 120


def test_lookup():
    assert tuple(built_in(name).name for name in BUILT_INS) == BUILT_INS
    with pytest.raises(InputError, match="'nobody'; there are random"):
        built_in("nobody")
