"""The luck job, apart so that its process need import nothing of the server."""

from functools import lru_cache

from lost_cities_engine import GameState
from lost_cities_engine.arena.luck import game_luck
from lost_cities_engine.policy.file import PolicyFile

_SEED = 0
_read = lru_cache(maxsize=4)(PolicyFile.from_bytes)


def measure_luck(policy_file: bytes, states: list[bytes]) -> list[float]:
    critic = _read(policy_file).critic
    return [game_luck(critic, GameState.from_bytes(state), _SEED) for state in states]
