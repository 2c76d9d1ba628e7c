"""The eight numbers that make a rule set, their limits and the presets."""

import struct
from functools import cached_property, lru_cache

import msgspec

from lost_cities_engine.game.cards import COLOR_NAMES, Card, Kind
from lost_cities_engine.game.errors import InputError

# The first four size the C arrays of table.pxd; the rest keep every score far inside 32 bits.
LIMITS = {
    "n_colors": (1, 8),
    "n_ranks": (1, 15),
    "n_handshakes": (0, 5),
    "hand_size": (1, 16),
    "min_rank": (1, 1_000),
    "bonus_threshold": (1, 1_000),
    "expedition_penalty": (-100_000, 100_000),
    "bonus_amount": (-100_000, 100_000),
}
_PACKING = struct.Struct("<8i")


class Rules(msgspec.Struct, frozen=True, dict=True, cache_hash=True, forbid_unknown_fields=True):
    """A rule set. The defaults are the `classic` preset."""

    n_colors: int = 5
    n_ranks: int = 9
    min_rank: int = 2
    n_handshakes: int = 3
    hand_size: int = 8
    expedition_penalty: int = -20
    bonus_threshold: int = 8
    bonus_amount: int = 20

    def __post_init__(self) -> None:
        for name, (least, most) in LIMITS.items():
            value = getattr(self, name)
            if not isinstance(value, int) or not least <= value <= most:
                raise InputError(
                    f"{name} must be a whole number from {least} to {most}, not {value!r}"
                )
        if self.n_cards < 2 * self.hand_size:
            raise InputError(f"{self.n_cards} cards cannot fill two hands of {self.hand_size}")

    @classmethod
    def preset(cls, name: str) -> "Rules":
        try:
            return PRESETS[name.lower()]
        except KeyError:
            raise InputError(f"no rules named {name!r}; choose {' or '.join(PRESETS)}") from None

    @property
    def name(self) -> str:
        """The preset's name, or the fields that differ from `classic`."""
        for name, rules in PRESETS.items():
            if rules == self:
                return name
        classic = PRESETS["classic"].as_dict()
        return ", ".join(f"{k}={v}" for k, v in self.as_dict().items() if v != classic[k])

    @property
    def n_cards(self) -> int:
        return self.n_colors * (self.n_ranks + self.n_handshakes)

    @property
    def n_actions(self) -> int:
        """The size of the action space: a play and a discard per slot, the deck, the piles."""
        return 2 * self.hand_size + 1 + self.n_colors

    @cached_property
    def cards(self) -> tuple[Card, ...]:
        """Every card, sorted by colour and rank."""
        ranks = [0] * self.n_handshakes + list(range(1, self.n_ranks + 1))
        return tuple(Card(color, rank) for color in range(self.n_colors) for rank in ranks)

    @cached_property
    def packed(self) -> bytes:
        """The eight fields in order, as little-endian 32-bit integers."""
        return _PACKING.pack(*msgspec.structs.astuple(self))

    def as_dict(self) -> dict[str, int]:
        return msgspec.structs.asdict(self)

    def face(self, card: Card) -> int:
        """The printed value; 0 for a handshake."""
        return self.min_rank + card.rank - 1 if card.rank else 0

    def card_name(self, card: Card) -> str:
        return f"{COLOR_NAMES[card.color]} {self.face(card) or 'handshake'}"

    def describe(self, kind: Kind, card: Card | None) -> str:
        """An action or a move in words, such as "Play yellow 5"."""
        if card is None:
            return "Draw from the deck"
        if kind == Kind.DRAW_PILE:
            return f"Take {self.card_name(card)} from its pile"
        return f"{'Play' if kind == Kind.PLAY else 'Discard'} {self.card_name(card)}"


@lru_cache(maxsize=256)
def unpack_rules(packed: bytes) -> Rules:
    """The inverse of `Rules.packed`."""
    return Rules(*_PACKING.unpack(packed))


PRESETS = {"classic": Rules(), "six-colors": Rules(n_colors=6)}
