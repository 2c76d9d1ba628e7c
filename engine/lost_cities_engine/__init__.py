"""The Lost Cities rules engine. It knows nothing of gRPC, Redis or servers."""

from lost_cities_engine.game.cards import Action, Card, Kind, Move, Phase
from lost_cities_engine.game.errors import IllegalActionError, InputError
from lost_cities_engine.game.rules import PRESETS, Rules
from lost_cities_engine.game.state import GameState, View

__all__ = [
    "PRESETS",
    "Action",
    "Card",
    "GameState",
    "IllegalActionError",
    "InputError",
    "Kind",
    "Move",
    "Phase",
    "Rules",
    "View",
]
