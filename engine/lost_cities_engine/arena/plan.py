"""What an operator asks of a tournament. A mistake is an InputError that starts with its key."""

from collections import Counter
from enum import StrEnum

import msgspec

from lost_cities_engine.game.errors import InputError
from lost_cities_engine.game.rules import Rules

MAX_NAME_LENGTH = 100
MAX_ENTRANTS = 512
MAX_PAIRINGS = 10_000
MAX_GAMES_PER_PAIRING = 1_000_000


class Format(StrEnum):
    ROUND_ROBIN = "round-robin"
    GAUNTLET = "gauntlet"
    SWISS = "swiss"

    @classmethod
    def named(cls, name: str) -> "Format":
        try:
            return cls("-".join(name.lower().replace("_", " ").split()))
        except ValueError:
            raise InputError(f"format: choose {', '.join(cls)}, not {name[:80]!r}") from None


class Plan(msgspec.Struct, frozen=True):
    name: str
    format: Format
    games_per_pairing: int
    entrants: tuple[str, ...]
    challengers: tuple[str, ...] = ()  # in a gauntlet; by default, the first entrant
    rounds: int | None = None  # in a Swiss; by default, enough to leave one entrant unbeaten
    rules: Rules = Rules()

    @property
    def round_count(self) -> int:
        if self.format is not Format.SWISS:
            return 1
        return self.rounds or (len(self.entrants) - 1).bit_length()

    @property
    def challenging(self) -> tuple[str, ...]:
        return self.challengers or self.entrants[:1]

    @property
    def pairing_count(self) -> int:
        """If nobody withdraws."""
        field = len(self.entrants)
        if self.format is Format.SWISS:
            return self.round_count * (field // 2)
        if self.format is Format.GAUNTLET:
            return len(self.challenging) * (field - len(self.challenging))
        return field * (field - 1) // 2

    def check(self) -> None:
        name, games, field = self.name, self.games_per_pairing, len(self.entrants)
        printable = name.replace("\u200c", "").replace("\u200d", "").isprintable()  # but joiners
        if not (0 < len(name) <= MAX_NAME_LENGTH and printable and name == name.strip()):
            raise InputError(f"name: give 1 to {MAX_NAME_LENGTH} printable characters")
        if games % 2 or not 2 <= games <= MAX_GAMES_PER_PAIRING:
            raise InputError(
                f"games_per_pairing: give an even number from 2 to {MAX_GAMES_PER_PAIRING:,}, "
                f"so that both bots start equally often, not {games}"
            )
        if not 2 <= field <= MAX_ENTRANTS:
            raise InputError(f"entrants: a tournament has 2 to {MAX_ENTRANTS}, not {field}")
        for key, names in (("entrants", self.entrants), ("challengers", self.challengers)):
            if twice := [name for name, count in Counter(names).items() if count > 1]:
                raise InputError(f"{key}: {twice[0][:80]!r} is listed twice")
        self._check_format()
        if self.pairing_count > MAX_PAIRINGS:
            raise InputError(
                f"entrants: that makes {self.pairing_count:,} pairings, and the limit is "
                f"{MAX_PAIRINGS:,}; a Swiss with few rounds needs fewer"
            )

    def _check_format(self) -> None:
        field = len(self.entrants)
        if self.challengers and self.format is not Format.GAUNTLET:
            raise InputError("challengers: only a gauntlet has them")
        if strangers := [name for name in self.challengers if name not in self.entrants]:
            raise InputError(f"challengers: {strangers[0][:80]!r} is not among the entrants")
        if len(self.challengers) == field:
            raise InputError("challengers: no entrant is left for them to play")
        if self.rounds is None:
            return
        if self.format is not Format.SWISS:
            raise InputError("rounds: only a Swiss has them; raise games_per_pairing instead")
        if not 1 <= self.rounds <= (most := field - 1 + field % 2):
            raise InputError(
                f"rounds: {field} entrants can play 1 to {most} without a rematch, "
                f"not {self.rounds}"
            )
