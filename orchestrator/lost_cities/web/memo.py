"""Answers that are slow to work out: each is made once and kept, and a rush is refused."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable

from lost_cities.matches.refusal import RefusalError, Why


class Memo:
    def __init__(self, most_waiting: int = 32, most_characters: int = 2**23) -> None:
        self._most_waiting, self._room = most_waiting, most_characters
        self._waiting: dict[Hashable, asyncio.Future[str]] = {}
        self._kept: OrderedDict[Hashable, str] = OrderedDict()

    async def get(self, key: Hashable, make: Callable[[], Awaitable[str]]) -> str:
        """Equal keys must stand for equal answers."""
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        if key not in self._waiting:
            if len(self._waiting) >= self._most_waiting:
                raise RefusalError(Why.OVER_LIMIT, "the server is busy thinking; try again shortly")
            self._waiting[key] = asyncio.ensure_future(make())
            self._waiting[key].add_done_callback(lambda _: self._keep(key))
        return await asyncio.shield(self._waiting[key])

    def _keep(self, key: Hashable) -> None:
        done = self._waiting.pop(key)
        if done.cancelled() or done.exception():
            return
        self._kept[key] = done.result()
        self._room -= len(done.result())
        while self._room < 0:
            self._room += len(self._kept.popitem(last=False)[1])
