import numpy as np
from numpy.typing import NDArray

from lost_cities_engine.game.rules import Rules
from lost_cities_engine.game.state import View

def observation_size(rules: Rules) -> int: ...
def observation(view: View) -> NDArray[np.int16]:
    """Laid out as docs/bots.md describes. No entry is below 0 or above 3 * `rules.n_cards`."""

def action_mask(view: View) -> NDArray[np.int8]:
    """1 for each legal action id."""
