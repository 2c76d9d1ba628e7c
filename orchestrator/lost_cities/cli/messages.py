"""A server's replies, as JSON and as files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from lost_cities.cli.output import say
from lost_cities.v1.lost_cities_pb2 import GameConfig
from lost_cities.v1.training_pb2 import FilePiece
from lost_cities.wire.messages import rules_from_wire


def plain(value: Any) -> Any:
    """Unlike protobuf's own JSON, it has every field, numbers as numbers and rules by name."""
    if isinstance(value, GameConfig):
        return rules_from_wire(value).name
    if isinstance(value, Timestamp):
        return value.ToJsonString()
    if isinstance(value, Message):
        return {
            field.name: None
            if field.has_presence and not value.HasField(field.name)
            else plain(getattr(value, field.name))
            for field in value.DESCRIPTOR.fields
        }
    return value if isinstance(value, str | int | float) else list(map(plain, value))


def save_pieces(pieces: Iterable[FilePiece], file: Path) -> None:
    data = b"".join(piece.data for piece in pieces)
    with file.open("xb") as out:
        out.write(data)
    say(f"Wrote {file}.")
