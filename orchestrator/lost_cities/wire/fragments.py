"""The pieces of an observation that depend only on the rules, serialized once."""

from functools import lru_cache
from typing import NamedTuple

from google.protobuf.message import Message

from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities.v1.play_pb2 import PublicMove
from lost_cities.wire.messages import card_to_wire, rules_to_wire
from lost_cities_engine import Kind, Rules

# Tables of fixed slots, each a length byte and then the fragment, let C copy without a loop.
SLOT_BYTES = 48
_CARD_BYTES = 128


class Fragments(NamedTuple):
    """The tables are indexed by the engine's card byte; the last two first by `kind - 1`."""

    config: bytes
    cards: bytes
    descriptions: bytes  # of an Action
    moves: bytes  # a PublicMove but for its seat


@lru_cache(maxsize=256)
def fragments(rules: Rules) -> Fragments:
    cards: dict[int, Message] = {}
    descriptions: dict[int, Message] = {}
    moves: dict[int, Message] = {}
    for card in set(rules.cards):
        byte = card.color << 4 | card.rank
        cards[byte] = on_wire = card_to_wire(rules, card)
        for kind in (Kind.PLAY, Kind.DISCARD, Kind.DRAW_PILE):
            slot = (kind - 1) * _CARD_BYTES + byte
            descriptions[slot] = pb.Action(description=rules.describe(kind, card))
            moves[slot] = PublicMove(kind=pb.ActionKind.ValueType(kind), card=on_wire)
    slot = (Kind.DRAW_DECK - 1) * _CARD_BYTES
    descriptions[slot] = pb.Action(description=rules.describe(Kind.DRAW_DECK, None))
    moves[slot] = PublicMove(kind=pb.ACTION_KIND_DRAW_DECK)
    config = rules_to_wire(rules).SerializeToString()
    return Fragments(config, _table(cards), _table(descriptions), _table(moves))


def _table(messages: dict[int, Message]) -> bytes:
    table = bytearray(SLOT_BYTES * (max(messages) + 1))
    for slot, message in messages.items():
        data = message.SerializeToString()
        assert len(data) < SLOT_BYTES
        table[SLOT_BYTES * slot : SLOT_BYTES * slot + 1 + len(data)] = bytes([len(data)]) + data
    return bytes(table) + b"\0"
