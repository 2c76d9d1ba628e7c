"""A position in plain words, for language models and logs. A release never changes it silently."""

from collections.abc import Iterable

from lost_cities_engine.game.cards import COLOR_NAMES, Card, Phase
from lost_cities_engine.game.rules import Rules
from lost_cities_engine.game.state import View

TEXT_FORMAT = 1
_RECENT_MOVES = 4


def position_text(view: View, *, with_rules: bool = True) -> str:
    """All that the seat may know. Its moves are numbered by their action ids."""
    rules = view.rules
    lines = [rules_text(rules, view.stall_rule), ""] if with_rules else []
    lines += [
        f"Turns played: {view.turn_count}. Cards in the deck: {view.deck_size}.",
        f"Score: you {view.my_score}, opponent {view.opponent_score}.",
        f"Your hand: {_names(rules, view.hand)}.",
        f"The opponent is known to hold: {_names(rules, view.opponent_known)}.",
    ]
    for color in range(rules.n_colors):
        rows = {
            "your expedition": view.my_expeditions[color],
            "opponent's expedition": view.opponent_expeditions[color],
            "pile, top card last": view.piles[color],
            "unseen": [card for card in view.unseen if card.color == color],
        }
        parts = (f"{label}: {faces(rules, cards) or 'none'}" for label, cards in rows.items())
        lines.append(f"{COLOR_NAMES[color].capitalize()} - {'; '.join(parts)}.")
    if view.version:
        lines += ["", "Last moves:"]
    for seat, kind, card in view.history[-_RECENT_MOVES:]:
        lines.append(f"{'You' if seat == view.seat else 'Opponent'}: {rules.describe(kind, card)}")
    return "\n".join([*lines, "", *_choices(view)])


def rules_text(rules: Rules, stall_rule: bool = True) -> str:
    highest = rules.min_rank + rules.n_ranks - 1
    lines = [
        "Lost Cities is a card game for two. The higher total score wins.",
        f"Colours: {', '.join(COLOR_NAMES[: rules.n_colors])}. Each has {rules.n_handshakes} "
        f"handshakes (H) and one card of each number from {rules.min_rank} to {highest}. "
        f"A hand holds {rules.hand_size} cards.",
        "On your turn, first play a card on your expedition of its colour, or discard it onto that "
        "colour's pile. A number must be higher than the expedition's last number, and a handshake "
        "must come before any number.",
        "Then draw from the deck, or take the top card of a pile other than one you have just "
        "discarded to. The game ends when the deck's last card is drawn.",
        "An expedition with no cards scores 0. Any other scores "
        f"(the sum of its numbers {'-+'[rules.expedition_penalty >= 0]} "
        f"{abs(rules.expedition_penalty)}) x (1 + its handshakes), and then "
        f"{rules.bonus_amount:+} if it has {rules.bonus_threshold} cards or more.",
        "Unseen cards are in the deck or in the opponent's hand.",
    ]
    if stall_rule:
        lines.append(f"After {2 * rules.n_cards} turns, only the deck may be drawn from.")
    return "\n".join(lines)


def faces(rules: Rules, cards: Iterable[Card]) -> str:
    """Cards of one colour, such as "H H 4 7"."""
    return " ".join(str(rules.face(card) or "H") for card in cards)


def _names(rules: Rules, cards: Iterable[Card]) -> str:
    return ", ".join(map(rules.card_name, cards)) or "nothing"


def _choices(view: View) -> list[str]:
    if not view.my_turn:
        return ["The game is over." if view.terminal else "It is the opponent's turn."]
    first_ids: dict[str, int] = {}  # equal handshakes are listed once
    for number, kind, card in view.actions():
        first_ids.setdefault(view.rules.describe(kind, card), number)
    task = "play or discard a card" if view.phase is Phase.CARD else "draw a card"
    return [f"You must {task}. Choose a number:", *(f"{n}: {w}" for w, n in first_ids.items())]
