"""`python -m tests.faults.planted PLANT serve`: a server with a bug for the harness to find."""

import json
import sys

from lost_cities.cli.main import main
from lost_cities.store import arena_time
from lost_cities.store.tallies import TallyStore


def wall_clock():
    """The bots' clocks run on through an outage."""
    arena_time._SETTINGS = json.dumps([10**9, 10**9, 0, 10**9])
    arena_time.ArenaTime.hold = lambda self: None


def double_count():
    """Once, the totals are written without the cursor that says what they include."""
    advance = TallyStore.advance
    TallyStore.advance = lambda *_: setattr(TallyStore, "advance", advance)


def lost_writes():
    """The server is sound; `kill_redis` cuts the end off Redis's log."""


PLANTS = {plant.__name__: plant for plant in (wall_clock, double_count, lost_writes)}

if __name__ == "__main__":
    PLANTS[sys.argv[1]]()
    main(sys.argv[2:])
