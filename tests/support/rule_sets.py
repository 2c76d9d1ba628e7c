"""Random rule sets and positions for property tests."""

import random

from hypothesis import strategies as st

from lost_cities_engine import GameState, Rules

LARGEST = Rules(n_colors=8, n_ranks=15, n_handshakes=5, hand_size=16)
NO_DECK = Rules(n_colors=2, n_ranks=3, n_handshakes=1, hand_size=4)

seeds = st.integers(0, 2**64 - 1)


@st.composite
def _any_rules(draw):
    colors, ranks = draw(st.integers(1, 8)), draw(st.integers(2, 15))
    handshakes = draw(st.integers(0, 5))
    return Rules(
        n_colors=colors,
        n_ranks=ranks,
        n_handshakes=handshakes,
        hand_size=draw(st.integers(1, min(16, colors * (ranks + handshakes) // 2))),
        min_rank=draw(st.integers(1, 1000)),
        expedition_penalty=draw(st.integers(-100_000, 100_000)),
        bonus_threshold=draw(st.integers(1, 21)),
        bonus_amount=draw(st.integers(-100_000, 100_000)),
    )


rule_sets = st.sampled_from([Rules(), LARGEST, NO_DECK]) | _any_rules()


def random_game(rules, seed, stall_rule=True):
    """Yield one GameState, in every position of a random game."""
    state, rng = GameState.deal(rules, seed, stall_rule=stall_rule), random.Random(seed)
    yield state
    while not state.terminal:
        state.push(rng.choice(state.legal_actions()))
        yield state


def finished_game(rules, seed):
    *_, state = random_game(rules, seed)
    return state


@st.composite
def positions(draw, rules=rule_sets):
    state = finished_game(draw(rules), draw(seeds))
    return state.at(draw(st.integers(0, state.version)))
