"""The settings of a training run, and how they move in its course. This imports no torch."""

from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta

from lost_cities_engine.game.errors import InputError
from lost_cities_engine.game.rules import PRESETS, Rules
from lost_cities_engine.policy.file import Metadata
from lost_cities_engine.policy.network import WIDTH_STEP

_Share = Annotated[float, Meta(ge=0, le=1)]
_Positive = Annotated[float, Meta(gt=0, le=1e6)]


class Config(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """docs/training.md explains each field. A pair runs from the polish's start to its end."""

    rules: Annotated[tuple[Rules, ...], Meta(min_length=1)] = tuple(PRESETS.values())
    minutes: _Positive | None = None
    iterations: Annotated[int, Meta(ge=1)] | None = None
    seed: Annotated[int, Meta(ge=0, lt=2**63 - 1)] = 0
    width: Annotated[int, Meta(ge=WIDTH_STEP, le=256, multiple_of=WIDTH_STEP)] = 64
    blocks: Annotated[int, Meta(ge=1, le=8)] = 3
    games: Annotated[int, Meta(ge=8, le=16384)] = 256
    exploration: _Share = 0.06
    beginners: _Share = 0
    trace: _Share = 0.85
    regret_mass: _Positive = 0.85
    reservoir: Annotated[int, Meta(ge=1, le=10**7)] = 30_000
    polish: _Share = 0.6
    learning_rate: tuple[_Share, _Share] = (4e-3, 1.5e-4)
    temperature: tuple[_Positive, _Positive] = (0.015, 0.003)

    def __post_init__(self) -> None:
        if (self.minutes is None) == (self.iterations is None):
            raise InputError("give the run's length in either minutes or iterations")
        Metadata(self.rules)  # checks that one network can play them all

    def progress(self, seconds: float, iterations: int) -> float:
        """The share of the run that is done."""
        if self.minutes is not None:
            return min(1.0, seconds / 60 / self.minutes)
        return min(1.0, iterations / (self.iterations or 1))

    @classmethod
    def checked(cls, fields: dict[str, Any]) -> "Config":
        """Build a config from untrusted values."""
        try:
            return msgspec.convert(msgspec.to_builtins(fields), cls, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"bad training setting: {error}") from None


# In place of the defaults, for a policy that already plays well: regret matching would blur it.
REFINING = {
    "polish": 1.0,
    "games": 512,
    "learning_rate": (5e-4, 5e-5),
    "temperature": (0.004, 0.002),
}


class Schedule(NamedTuple):
    """The settings in force at one point of a run."""

    polishing: bool
    learning_rate: float
    temperature: float
    exploration: float
    beginners: float
    refund: float

    @classmethod
    def at(cls, config: Config, progress: float, from_nothing: bool) -> "Schedule":
        polishing = config.polish > 0 and progress >= 1 - config.polish
        # The rate falls over the polish, or over the whole of a run that has none.
        span = config.polish or 1
        done = max(0.0, 1 - (1 - progress) / span)
        (first_rate, last_rate), (hot, cold) = config.learning_rate, config.temperature
        # A young critic sees an expedition's penalty before it sees the points that follow, and
        # teaches the policy never to lay a handshake, for good. So the penalty comes in slowly.
        refund = min(1.0, max(0.0, 1.6 * (1 - progress / 0.3))) if from_nothing else 0.0
        return cls(
            polishing,
            first_rate + done * (last_rate - first_rate),
            hot * (cold / hot) ** done,
            config.exploration / 3 if polishing else config.exploration,
            config.beginners if polishing else 0,  # CFR's average is of self-play alone
            refund,
        )
