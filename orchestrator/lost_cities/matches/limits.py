"""The sizes past which a request is refused. docs/limits.md lists them for users."""

from lost_cities_engine import InputError
from lost_cities_engine.arena.faults import MAX_NOTE_LENGTH

MESSAGE_BYTES = 4 * 2**20
SESSION_ID_LENGTH = 256
NAME_LENGTH = 64
RESERVED_NAMES = ("operator", "anonymous")
NOTE_LENGTH = MAX_NOTE_LENGTH
NOTES_PER_SEAT_LENGTH = 50_000
TABLE_ACTIONS = 10_000
MOVES_PER_MESSAGE = 4_096
GAMES_AT_ONCE = 4_096
MATCH_GAMES = 1_000_000
CLOCK_SECONDS = 7 * 24 * 3600
STRIKES = 3
STREAMS = 32
BURST_SECONDS = 4  # of the call rate, that a caller may spend at once
BOT_OPEN_MATCHES = 16
BOT_MATCH_GAMES = 100_000


def check_label(what: str, text: str) -> None:
    """For short text that others will see, such as a name or a version."""
    if len(text) > NAME_LENGTH:
        raise InputError(f"{what} may have at most {NAME_LENGTH} characters")
    if not text.isprintable() or text != text.strip():
        raise InputError(f"{what} may hold no control characters, nor begin or end with a space")
