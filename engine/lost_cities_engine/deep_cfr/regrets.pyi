import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

def trace_back(errors: _Floats, signs: _Floats, ratios: _Floats, trace: float) -> _Floats:
    """Add to each step's error those that follow it in its game, by step and game: a λ-return.

    They change sign with the mover, and fade by min(1, ratio) behind an exploring move.
    """

def match_regrets(
    policy: _Floats, regrets: _Floats, cells: NDArray[np.int16], mass: float
) -> _Floats:
    """Regret matching+, where the cumulative positive regrets so far are `mass * policy`."""
