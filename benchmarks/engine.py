"""Random playouts, in C and through the Python API."""

import random
from collections.abc import Iterator
from functools import partial

from benchmarks.figure import Figure, per_cpu_second
from lost_cities_engine import GameState, Rules
from lost_cities_engine.game.playout import random_playouts

LARGEST = Rules(n_colors=8, n_ranks=15, n_handshakes=5, hand_size=16)


def in_c(rules: Rules) -> int:
    return random_playouts(GameState.deal(rules), 2000, random.getrandbits(64))[1]


def in_python(rules: Rules) -> int:
    state = GameState.deal(rules, random.getrandbits(64))
    while not state.terminal:
        state.push(random.choice(state.legal_actions()))
    return state.version


def run() -> Iterator[Figure]:
    for name, playouts, least in (("in C", in_c, 27), ("in Python, with dealing", in_python, 1.84)):
        for label, rules, target in (("classic", Rules(), least), ("largest rules", LARGEST, None)):
            rate = per_cpu_second(partial(playouts, rules)) / 1e6
            yield Figure(f"Random playouts {name}, {label}", rate, "M actions/s", least=target)
