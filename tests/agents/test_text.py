import re

from hypothesis import given

from lost_cities_engine import GameState, Rules
from lost_cities_engine.game.text import position_text
from tests.support.rule_sets import positions

SMALL = Rules(n_colors=2, n_ranks=4, n_handshakes=2, hand_size=3)
TEXT = """\
Lost Cities is a card game for two. The higher total score wins.
Colours: yellow, blue. Each has 2 handshakes (H) and one card of each number from 2 to 5. \
A hand holds 3 cards.
On your turn, first play a card on your expedition of its colour, or discard it onto that colour's \
pile. A number must be higher than the expedition's last number, and a handshake must come before \
any number.
Then draw from the deck, or take the top card of a pile other than one you have just discarded \
to. The game ends when the deck's last card is drawn.
An expedition with no cards scores 0. Any other scores (the sum of its numbers - 20) x \
(1 + its handshakes), and then +20 if it has 8 cards or more.
Unseen cards are in the deck or in the opponent's hand.
After 24 turns, only the deck may be drawn from.

Turns played: 2. Cards in the deck: 5.
Score: you 0, opponent -17.
Your hand: yellow handshake, yellow handshake, yellow 5.
The opponent is known to hold: blue 2.
Yellow - your expedition: none; opponent's expedition: 3; pile, top card last: none; unseen: 2 4.
Blue - your expedition: none; opponent's expedition: none; pile, top card last: none; \
unseen: H H 3 4 5.

Last moves:
You: Discard blue 2
You: Draw from the deck
Opponent: Play yellow 3
Opponent: Take blue 2 from its pile

You must play or discard a card. Choose a number:
0: Play yellow handshake
1: Discard yellow handshake
4: Play yellow 5
5: Discard yellow 5"""


def test_the_text_is_stable():
    hands = [[(0, 0), (0, 0), (1, 1)], [(0, 2), (1, 3), (1, 4)]]
    deck = [(0, 4), (0, 1), (0, 3), (1, 0), (1, 0), (1, 2)]
    state = GameState.from_deal(SMALL, hands, deck, stall_rule=True)
    for action in (5, 6, 0, 8):
        state.push(action)
    assert position_text(state.view(0)) == TEXT


@given(positions())
def test_the_numbers_are_legal_actions_and_cover_every_choice(state):
    for view in (state.view(0), state.view(1)):
        numbers = re.findall(r"^(\d+): ", position_text(view), re.MULTILINE)
        offered = [view.action(int(number))[1:] for number in numbers]
        assert offered == list(dict.fromkeys(action[1:] for action in view.actions()))
