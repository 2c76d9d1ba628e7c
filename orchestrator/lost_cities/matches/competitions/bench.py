"""When the ladder rests a bot that keeps failing."""

import time

from lost_cities.store.ladder import Form
from lost_cities.store.model import Outcome
from lost_cities_engine.game.result import Reason

FAILURES = 5
RECENT_GAMES = 20
_FIRST_SECONDS = 600  # doubled at each benching, until a run of games without a failure
_MOST_DOUBLINGS = 7
_FAULTS = (Reason.TIMEOUT, Reason.ILLEGAL_MOVES, Reason.CRASHED)


def is_benched(form: Form, version: str) -> bool:
    """A new version starts afresh."""
    return form.version == version and form.benched_until > time.time()


def note_game(form: Form, outcome: Outcome, seat: int) -> Form:
    version = outcome.seats[seat].version
    if form.version != version:
        form = Form(version)
    failed = outcome.reason in _FAULTS and outcome.winner != seat
    if is_benched(form, version) or not (failed or outcome.reason is Reason.COMPLETED):
        return form
    form.failures = (form.failures << 1 | failed) % 2**RECENT_GAMES
    if not form.failures:
        form.benchings = 0
    elif (failures := form.failures.bit_count()) >= FAILURES:
        form.benched_until = time.time() + _FIRST_SECONDS * 2**form.benchings
        form.benchings = min(form.benchings + 1, _MOST_DOUBLINGS)
        form.reason = (
            f"forfeited {failures} of its last {RECENT_GAMES} games or fewer; "
            f"the latest was {outcome.game_id} ({outcome.reason})"
        )
        form.failures = 1  # on probation
    return form
