from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lost_cities_engine import GameState, IllegalActionError, InputError, Kind, Phase, Rules, View
from tests.support.rule_sets import positions, seeds

seats = st.integers(0, 1)


@given(positions(), seats, seeds)
def test_a_sample_is_a_real_game_that_looks_the_same(state, seat, seed):
    view = state.view(seat)
    world = GameState.from_bytes(view.sample(seed).to_bytes())
    assert world.view(seat).to_bytes() == view.to_bytes()
    assert world == view.sample(seed)


@given(positions(), seats)
def test_unseen_and_known_cards_are_the_deck_and_the_other_hand(state, seat):
    view, other = state.view(seat), state.hand(1 - seat)
    assert Counter(view.opponent_known) <= Counter(other)
    assert sorted(view.unseen + view.opponent_known) == sorted(state.deck + other)


def test_samples_deal_the_unseen_cards_uniformly():
    view = GameState.deal(Rules(n_handshakes=0), 0).view(0)
    held = Counter(card for seed in range(4000) for card in view.sample(seed).hand(1))
    assert set(held) == set(view.unseen)
    assert all(abs(count - 4000 * 8 / 37) < 120 for count in held.values())


@given(positions(), seats, st.randoms(use_true_random=True))
def test_bytes_round_trip_and_damage_never_gives_an_impossible_view(state, seat, rng):
    view = state.view(seat)
    restored = View.from_bytes(view.to_bytes())
    assert (restored.hand, restored.unseen, restored.piles) == (view.hand, view.unseen, view.piles)
    for _ in range(50):
        data = bytearray(view.to_bytes())
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            parsed = View.from_bytes(bytes(data))
        except InputError:
            continue
        assert GameState.from_bytes(parsed.sample(0).to_bytes()).view(parsed.seat) == parsed


@given(positions().filter(lambda state: not state.terminal))
def test_actions_say_what_they_will_do(state):
    view = state.view(state.current_player)
    assert state.view(1 - view.seat).actions() == []
    for action in view.actions():
        state.push(action.id)
        assert state.history[-1] == (view.seat, action.kind, action.card)
        if view.phase is Phase.CARD:
            assert view.after(action.id) == state.view(view.seat)
            lay = view.play if action.kind is Kind.PLAY else view.discard
            assert lay(action.card) == state.pop()
        else:
            draw = view.draw_pile(action.card.color) if action.card else view.draw_deck()
            assert draw == state.pop()


def test_laying_a_card_that_is_not_held_names_it():
    view = GameState.deal(Rules(n_handshakes=0), 0).view(0)
    card = view.unseen[0]
    with pytest.raises(IllegalActionError, match=view.rules.card_name(card)):
        view.play(card)
