"""Small values to and from the generated classes."""

from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities_engine import PRESETS, Card, Rules
from lost_cities_engine.game.result import Reason, Result


def rules_to_wire(rules: Rules, seed: int | None = None) -> pb.GameConfig:
    return pb.GameConfig(**rules.as_dict(), seed=seed)


def rules_from_wire(config: pb.GameConfig) -> Rules:
    return Rules(*(getattr(config, name) for name in Rules.__struct_fields__))


def deal_from_wire(config: pb.GameConfig, present: bool) -> tuple[Rules, int | None]:
    """The rules and the seed of a request, whose config may be absent."""
    seed = config.seed if config.HasField("seed") else None
    return rules_from_wire(config) if present else PRESETS["classic"], seed


def card_to_wire(rules: Rules, card: Card) -> pb.Card:
    face = rules.face(card)
    label = f"[{card.color}]{face or 'H'}"
    return pb.Card(color=card.color, rank=card.rank, numeric_value=face, label=label)


def result_to_wire(result: Result, secret: bytes | None) -> pb.GameResult:
    return pb.GameResult(
        winner=result.winner,
        reason=pb.EndReason.Value(f"END_REASON_{result.reason.name}"),
        scores=result.scores,
        detail=result.detail,
        deal_secret=secret.hex() if secret else "",
    )


def result_from_wire(result: pb.GameResult) -> Result:
    return Result(
        winner=result.winner if result.HasField("winner") else None,
        reason=Reason[pb.EndReason.Name(result.reason).removeprefix("END_REASON_")],
        scores=(result.scores[0], result.scores[1]),
        detail=result.detail,
    )
