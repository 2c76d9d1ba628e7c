from collections.abc import Iterable
from typing import SupportsIndex, final

from typing_extensions import disjoint_base

from lost_cities_engine.game.cards import Action, Card, Move, Phase
from lost_cities_engine.game.rules import Rules

_Cards = Iterable[tuple[int, int]]

@disjoint_base
class _Game:
    """What is public in a game. Lists by colour always hold every colour, in order."""

    @property
    def rules(self) -> Rules: ...
    @property
    def version(self) -> int:
        """The number of actions taken; a turn is two."""
    @property
    def current_player(self) -> int: ...
    @property
    def phase(self) -> Phase: ...
    @property
    def terminal(self) -> bool: ...
    @property
    def turn_count(self) -> int: ...
    @property
    def deck_size(self) -> int: ...
    @property
    def stall_rule(self) -> bool:
        """Whether the piles close once `turn_count` reaches twice the number of cards."""
    @property
    def pending_color(self) -> int | None:
        """The pile discarded to in this turn, which cannot be drawn from."""
    @property
    def piles(self) -> tuple[tuple[Card, ...], ...]:
        """By colour, bottom to top."""
    @property
    def history(self) -> tuple[Move, ...]: ...
    def expeditions(self, seat: int) -> tuple[tuple[Card, ...], ...]: ...
    def expedition_scores(self, seat: int) -> tuple[int, ...]: ...
    def known_cards(self, seat: int) -> tuple[Card, ...]:
        """Cards that the seat took from piles and has not laid down since."""
    def cards_held(self, seat: int) -> int: ...
    def score(self, seat: int) -> int: ...

@final
class GameState(_Game):
    """A whole game, hidden cards included. Bots get a View instead."""

    @staticmethod
    def deal(rules: Rules, seed: int | None = None, *, stall_rule: bool = False) -> GameState:
        """Shuffle and deal. A seed gives the same deal in every release."""
    @staticmethod
    def from_deal(
        rules: Rules, hands: Iterable[_Cards], deck: _Cards, *, stall_rule: bool = False
    ) -> GameState:
        """Start from two hands and the deck in draw order."""
    @staticmethod
    def from_order(rules: Rules, cards: _Cards, *, stall_rule: bool = False) -> GameState:
        """Start from a shuffle: cards go to the seats alternately, and the rest is the deck."""
    @staticmethod
    def from_bytes(data: bytes) -> GameState:
        """Replay and so check the result of `to_bytes`."""
    def to_bytes(self) -> bytes: ...
    def copy(self) -> GameState: ...
    def at(self, version: int) -> GameState:
        """A copy of the game as it stood after that many actions."""
    def legal_actions(self) -> list[int]:
        """Action ids, ascending."""
    def push(self, action: SupportsIndex) -> None:
        """Take an action, or raise IllegalActionError and change nothing."""
    def pop(self) -> int:
        """Take back the last action and return its id (the lowest, among equal handshakes)."""
    def past_actions(self) -> list[int]: ...
    def swap_deck(self, first: int, second: int) -> None:
        """Exchange two cards of the deck, 0 being the top."""
    def hand(self, seat: int) -> tuple[Card, ...]: ...
    @property
    def deck(self) -> tuple[Card, ...]:
        """The cards not yet drawn, the top one first."""
    @property
    def order(self) -> tuple[Card, ...]:
        """The whole shuffle, as `from_order` takes it."""
    def view(self, seat: int) -> View: ...

@final
class View(_Game):
    """What one seat may know. It holds no hidden card, and never changes."""

    @staticmethod
    def from_bytes(data: bytes) -> View: ...
    def to_bytes(self) -> bytes: ...
    @property
    def seat(self) -> int: ...
    @property
    def my_turn(self) -> bool: ...
    @property
    def hand(self) -> tuple[Card, ...]:
        """Sorted by colour and rank."""
    @property
    def my_expeditions(self) -> tuple[tuple[Card, ...], ...]: ...
    @property
    def opponent_expeditions(self) -> tuple[tuple[Card, ...], ...]: ...
    @property
    def my_score(self) -> int: ...
    @property
    def opponent_score(self) -> int: ...
    @property
    def opponent_known(self) -> tuple[Card, ...]:
        """Cards that the opponent is sure to hold."""
    @property
    def unseen(self) -> tuple[Card, ...]:
        """Cards that could be either in the deck or in the opponent's hand."""
    def legal_actions(self) -> list[int]:
        """Action ids, ascending; none while the other seat is to move."""
    def actions(self) -> list[Action]:
        """The legal actions with their kinds and cards."""
    def action(self, action: SupportsIndex) -> Action:
        """Look up a legal id, or raise IllegalActionError."""
    def can_play(self, card: tuple[int, int]) -> bool:
        """Whether the card, held or not, fits this seat's expedition."""
    def play(self, card: tuple[int, int]) -> int:
        """The id that plays a held card."""
    def discard(self, card: tuple[int, int]) -> int: ...
    def draw_deck(self) -> int: ...
    def draw_pile(self, color: int) -> int: ...
    def after(self, action: SupportsIndex) -> View:
        """The view in the draw phase that follows a play or a discard."""
    def sample(self, seed: int | None = None) -> GameState:
        """A full game that fits this view, with the unseen cards dealt uniformly."""
