"""What one item of a bot's check came to."""

from typing import NamedTuple

from lost_cities_engine.game.record import Record


class Finding(NamedTuple):
    name: str
    passed: bool | None  # None if the item could not be tried
    message: str
    record: Record | None = None  # the game that failed it
