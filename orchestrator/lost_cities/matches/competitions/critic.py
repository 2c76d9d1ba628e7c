"""The calls that need a critic. They import it late, which keeps NumPy out of a server's start."""

from functools import lru_cache
from typing import TYPE_CHECKING

from lost_cities_engine import GameState, Rules

if TYPE_CHECKING:
    from lost_cities_engine.policy.network import Critic

_SEED = 0


def shipped_file(rules: Rules) -> tuple[str, bytes] | None:
    """The digest and the contents of this release's policy file, if it covers the rules."""
    from lost_cities_engine.policy.file import shipped

    return (shipped().digest, shipped().to_bytes()) if shipped().covers(rules) else None


def measure_luck(policy_file: bytes, states: list[bytes]) -> list[float]:
    from lost_cities_engine.arena.luck import game_luck

    return [game_luck(_read(policy_file), GameState.from_bytes(state), _SEED) for state in states]


@lru_cache(maxsize=4)
def _read(policy_file: bytes) -> "Critic":
    from lost_cities_engine.policy.file import PolicyFile

    return PolicyFile.from_bytes(policy_file).critic
