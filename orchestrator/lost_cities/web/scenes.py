"""Positions as the card table draws them. What goes in decides which cards can come out."""

import msgspec

from lost_cities_engine import GameState, Rules, View
from lost_cities_engine.game.cards import COLOR_NAMES, Card, Kind

Cards = tuple[Card, ...]


class Side(msgspec.Struct):
    score: int
    scores: tuple[int, ...]
    expeditions: tuple[Cards, ...]
    held: int
    known: Cards  # taken from piles, in full sight
    hand: Cards | None = None


class Scene(msgspec.Struct):
    version: int
    mover: int
    deck: int
    piles: tuple[Cards, ...]
    sides: tuple[Side, Side]


class Entry(msgspec.Struct):
    """A line of the log."""

    number: int  # from 1; the version of the scene that it leads to
    seat: int
    kind: str
    card: Card | None
    words: str


class Deck(msgspec.Struct):
    """What the cards of a rule set look like."""

    colors: tuple[str, ...]
    faces: list[int]  # by rank
    size: int

    @classmethod
    def of(cls, rules: Rules) -> "Deck":
        faces = [rules.face(Card(0, rank)) for rank in range(rules.n_ranks + 1)]
        return cls(COLOR_NAMES[: rules.n_colors], faces, rules.n_cards - 2 * rules.hand_size)


def public_scene(view: View) -> Scene:
    """The same from either seat's view."""
    first, second = (
        Side(
            view.score(seat),
            view.expedition_scores(seat),
            view.expeditions(seat),
            view.cards_held(seat),
            view.known_cards(seat),
        )
        for seat in (0, 1)
    )
    return Scene(view.version, view.current_player, view.deck_size, view.piles, (first, second))


def seat_scene(view: View) -> Scene:
    scene = public_scene(view)
    scene.sides[view.seat].hand = view.hand
    return scene


def open_scene(state: GameState) -> Scene:
    """With both hands: only for a game that is over."""
    scene = seat_scene(state.view(0))
    scene.sides[1].hand = state.hand(1)
    return scene


def log_of(view: View, last: int | None = None) -> list[Entry]:
    start = 0 if last is None else max(0, view.version - last)
    return [
        Entry(number, seat, kind_name(kind), card, view.rules.describe(kind, card))
        for number, (seat, kind, card) in enumerate(view.history[start:], start + 1)
    ]


def kind_name(kind: Kind) -> str:
    return kind.name.lower()
