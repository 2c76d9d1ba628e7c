import pytest
from hypothesis import given
from hypothesis import strategies as st

from lost_cities_engine import GameState, IllegalActionError, InputError, Rules
from lost_cities_engine.game.playout import random_playouts
from tests.support.rule_sets import positions, random_game, rule_sets, seeds


class Oracle:
    """The rules on plain lists, slowly."""

    def __init__(self, state):
        self.rules, self.stall_rule = state.rules, state.stall_rule
        self.hands, self.deck = [list(state.hand(0)), list(state.hand(1))], list(state.deck)
        self.rows = [[[] for _ in range(self.rules.n_colors)] for _ in range(2)]
        self.piles = [[] for _ in range(self.rules.n_colors)]
        self.known = [[], []]
        self.seat, self.turns, self.drawing, self.over, self.closed = 0, 0, False, False, None

    def legal(self):
        if self.over:
            return []
        deck = 2 * self.rules.hand_size
        if self.drawing:
            stalled = self.stall_rule and self.turns >= 2 * self.rules.n_cards
            colors = [c for c, pile in enumerate(self.piles) if pile and c != self.closed]
            return [deck] + ([] if stalled else [deck + 1 + c for c in colors])
        hand, rows = self.hands[self.seat], self.rows[self.seat]
        fits = [all(c.rank == 0 or c.rank < card.rank for c in rows[card.color]) for card in hand]
        return [action for action in range(deck) if action % 2 or fits[action // 2]]

    def push(self, action):
        hand, known = self.hands[self.seat], self.known[self.seat]
        if self.drawing:
            pile = action - 2 * self.rules.hand_size - 1
            hand.append(self.deck.pop(0) if pile < 0 else self.piles[pile].pop())
            known += hand[-1:] * (pile >= 0)
            hand.sort()
            self.turns, self.closed = self.turns + 1, None
            if self.deck:
                self.seat, self.drawing = 1 - self.seat, False
        else:
            card = hand.pop(action // 2)
            if card in known:
                known.remove(card)
            (self.piles if action % 2 else self.rows[self.seat])[card.color].append(card)
            self.drawing, self.closed = True, card.color if action % 2 else None
        self.over = not self.deck

    def score(self, seat):
        rules = self.rules
        return sum(
            (sum(map(rules.face, row)) + rules.expedition_penalty)
            * (1 + sum(card.rank == 0 for card in row))
            + rules.bonus_amount * (len(row) >= rules.bonus_threshold)
            for row in self.rows[seat]
            if row
        )

    def facts(self):
        seats = [
            (tuple(self.hands[s]), tuple(map(tuple, self.rows[s])), tuple(sorted(self.known[s])))
            for s in (0, 1)
        ]
        table = (tuple(map(tuple, self.piles)), tuple(self.deck), self.score(0), self.score(1))
        return seats, table, self.legal(), self.seat, self.turns, self.over, self.closed


def facts(state):
    seats = [(state.hand(s), state.expeditions(s), state.known_cards(s)) for s in (0, 1)]
    table = (state.piles, state.deck, state.score(0), state.score(1))
    flow = (state.current_player, state.turn_count, state.terminal, state.pending_color)
    return seats, table, state.legal_actions(), *flow


@given(rule_sets, seeds, st.booleans())
def test_every_position_matches_the_oracle_forwards_and_backwards(rules, seed, stall_rule):
    game = random_game(rules, seed, stall_rule)
    state = next(game)
    oracle, trail = Oracle(state), [facts(state)]
    for _ in game:
        oracle.push(state.copy().pop())
        trail.append(facts(state))
        assert trail[-1] == oracle.facts()
    while state.version:
        state.pop()
        assert facts(state) == trail[state.version]


@given(positions())
def test_only_listed_actions_are_taken(state):
    before = state.to_bytes()
    for action in {*range(-2, 44), 2**32, 2**70, None, "1", 1.5} - set(state.legal_actions()):
        with pytest.raises(IllegalActionError):
            state.push(action)
    assert state.to_bytes() == before


@given(positions())
def test_bytes_restore_the_position_and_its_past(state):
    restored = GameState.from_bytes(state.to_bytes())
    assert facts(restored) == facts(state)
    assert restored.past_actions() == state.past_actions()
    assert restored.stall_rule == state.stall_rule


@given(positions(), st.randoms(use_true_random=True))
def test_damaged_bytes_are_refused_or_are_another_valid_game(state, rng):
    for _ in range(50):
        data = bytearray(state.to_bytes())
        data[rng.randrange(len(data))] = rng.randrange(256)
        data = bytes(data[: rng.choice([None, rng.randrange(len(data))])])
        try:
            parsed = GameState.from_bytes(data)
        except InputError:
            continue
        assert parsed.to_bytes() == data
        assert sorted(parsed.order) == list(parsed.rules.cards)


def test_a_newer_format_is_refused_by_name():
    data = GameState.deal(Rules(), 0).to_bytes()
    with pytest.raises(InputError, match="format version 2"):
        GameState.from_bytes(data[:1] + b"\x02" + data[2:])


def test_a_seed_gives_the_same_deal_in_every_release():
    assert GameState.deal(Rules(), 0).hand(0) == (
        (0, 0),
        (0, 5),
        (0, 9),
        (1, 0),
        (1, 2),
        (1, 3),
        (1, 8),
        (2, 7),
    )


def test_a_deal_must_hold_each_card():
    state = GameState.deal(Rules(), 1)
    hands = [state.hand(0), state.hand(1)]
    assert facts(GameState.from_deal(Rules(), hands, state.deck)) == facts(state)
    for deck in (state.deck[1:], [(0, 9)] * 44, [(5, 1), *state.deck[1:]]):
        with pytest.raises(InputError, match="exactly the 60 cards"):
            GameState.from_deal(Rules(), hands, deck)


def test_a_deck_swap_changes_the_next_draw():
    state = GameState.deal(Rules(), 2)
    wanted = state.deck[7]
    state.swap_deck(0, 7)
    state.push(1)
    state.push(16)
    assert wanted in state.hand(0)
    assert GameState.from_bytes(state.to_bytes()).hand(0) == state.hand(0)


@pytest.mark.parametrize("stall_rule", [True, False])
def test_only_the_stall_rule_ends_a_game_of_pile_cyclers(stall_rule):
    state = GameState.deal(Rules(), 3, stall_rule=stall_rule)
    while not state.terminal and state.turn_count < 500:
        state.push(state.legal_actions()[-1])
    assert state.terminal == stall_rule


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"n_colors": 9}, "n_colors"),
        ({"min_rank": 0}, "min_rank"),
        ({"bonus_amount": 2**31}, "bonus_amount"),
        ({"hand_size": "8"}, "hand_size"),
        ({"n_colors": 1}, "cannot fill two hands"),
    ],
)
def test_bad_rules_are_refused_by_name(fields, cause):
    with pytest.raises(InputError, match=cause):
        Rules(**fields)


def test_playouts_repeat_and_leave_the_state_alone():
    state = GameState.deal(Rules(), 4)
    margins, actions = random_playouts(state, 100, 5)
    assert (margins, actions) == random_playouts(state, 100, 5) != random_playouts(state, 100, 6)
    assert actions >= 100 * 88
    assert state.version == 0
