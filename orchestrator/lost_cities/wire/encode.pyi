from typing import final

from lost_cities_engine import View

# The session id, the opponent, the deal's hash and the game id.
_Labels = tuple[str, str, str, str]

@final
class Encoder:
    """Gathers fields until `take`."""

    def __len__(self) -> int: ...
    def take(self, more: bytes = b"") -> bytes:
        """All that was gathered, and then those further fields."""
    def observation(
        self, view: View, labels: _Labels, result: bytes | None, field: int = 0
    ) -> None:
        """A GameObservation, bare or as that field. `result` is a serialized GameResult."""
    def turn(
        self, view: View, labels: _Labels, time_left_ms: int, strikes: int, packed: bool
    ) -> None:
        """One of an Update's turns."""
    def receipt(self, game_id: str, version: int, refusal: int = 0, message: str = "") -> None:
        """One of an Update's receipts."""
