"""Redis's replies as text. redis-py types them as bytes or str; ours are always bytes."""

from collections.abc import Iterable
from typing import cast


def text(reply: object) -> str | None:
    return None if reply is None else cast(bytes, reply).decode()


def texts(replies: Iterable[object]) -> list[str]:
    return [cast(bytes, reply).decode() for reply in replies]
