"""How long a tournament will take, for a few speeds of bot."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from lost_cities.store.model import Clock
from lost_cities_engine.arena.pairings import fixed_pairs
from lost_cities_engine.arena.plan import Format, Plan

_TURNS_PER_DECK_CARD = 1.15  # some draws are from the piles
_ROUND_TRIP_SECONDS = 0.003
_SERVER_SECONDS_PER_TURN = 0.00005
_BETWEEN_ROUNDS_SECONDS = 0.5


class Estimate(msgspec.Struct, frozen=True):
    """In seconds, if remote bots answer at once, take a second a turn, or use all their clocks."""

    at_once: float
    at_a_second_a_turn: float
    at_full_clocks: float


def estimate(plan: Plan, clock: Clock, places: Sequence[int | None]) -> Estimate:
    """`places` has the number of games at once for each entrant, and None for a built-in."""
    turns = _TURNS_PER_DECK_CARD * (plan.rules.n_cards - 2 * plan.rules.hand_size) + 1
    games, remote = plan.games_per_pairing, [room is not None for room in places]
    # The bot that needs longest sets the pace. In a Swiss, each round waits for it.
    rounds_of_thought = 0.0  # games in a row, each counted once for each remote bot in it
    if plan.format is Format.SWISS:
        if rooms := [room for room in places if room]:
            rounds_of_thought = plan.round_count * -(-games // min(rooms)) * min(2, len(rooms))
    else:
        thinkers: Counter[int] = Counter()
        for pair in fixed_pairs(plan):
            for entrant in pair:
                thinkers[entrant] += games * (remote[pair[0]] + remote[pair[1]])
        loads = [max(1, thinkers[n] / room) for n, room in enumerate(places) if room]
        rounds_of_thought = max(loads, default=0)
    serving = plan.pairing_count * games * turns * _SERVER_SECONDS_PER_TURN
    fixed = serving + plan.round_count * _BETWEEN_ROUNDS_SECONDS

    def total(seconds_a_turn: float) -> float:
        return fixed + rounds_of_thought * turns / 2 * (seconds_a_turn + _ROUND_TRIP_SECONDS)

    slowest = (clock.move_ms + clock.bank_ms / (turns / 2)) / 1000
    return Estimate(total(0), total(min(1, slowest)), total(slowest))
