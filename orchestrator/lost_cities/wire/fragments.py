"""The pieces of an observation that depend only on the rules, serialized once."""

from functools import lru_cache
from typing import NamedTuple

from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities.wire.messages import card_to_wire, rules_to_wire
from lost_cities_engine import Kind, Rules


class Fragments(NamedTuple):
    """The lists are indexed by the engine's card byte; `descriptions` first by kind."""

    config: bytes
    cards: list[bytes]
    descriptions: list[list[bytes]]


@lru_cache(maxsize=256)
def fragments(rules: Rules) -> Fragments:
    cards = [b""] * 128
    descriptions = [[b""] * 128 for _ in range(len(Kind) + 1)]
    descriptions[Kind.DRAW_DECK][0] = _described(rules.describe(Kind.DRAW_DECK, None))
    for card in set(rules.cards):
        byte = card.color << 4 | card.rank
        cards[byte] = card_to_wire(rules, card).SerializeToString()
        for kind in (Kind.PLAY, Kind.DISCARD, Kind.DRAW_PILE):
            descriptions[kind][byte] = _described(rules.describe(kind, card))
    return Fragments(rules_to_wire(rules).SerializeToString(), cards, descriptions)


def _described(text: str) -> bytes:
    return pb.Action(description=text).SerializeToString()
