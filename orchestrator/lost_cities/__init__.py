"""What a bot author imports. Nothing here loads gRPC, Redis or the server."""

from lost_cities_engine import Action, Card, GameState, Kind, Move, Phase, Rules, View
from lost_cities_engine.agents.bot import Bot, Noted
from lost_cities_engine.game.record import Record

__all__ = [
    "Action",
    "Bot",
    "Card",
    "GameState",
    "Kind",
    "Move",
    "Noted",
    "Phase",
    "Record",
    "Rules",
    "View",
]
