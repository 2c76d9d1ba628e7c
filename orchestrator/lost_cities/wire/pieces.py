"""A file in pieces, since a gRPC message may have only 4 MiB."""

from collections.abc import Iterator

_PIECE_BYTES = 2**20


def pieces(data: bytes) -> Iterator[bytes]:
    return (data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES))
