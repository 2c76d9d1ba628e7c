"""The moves that a stream has brought, and when each came."""

import asyncio
from collections.abc import AsyncIterator

from lost_cities.matches import limits
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.store.arena_time import ArenaTime
from lost_cities.v1 import play_pb2 as pb
from lost_cities_engine import InputError


class Inbox:
    """Reads moves as they come, so that one waiting behind a commit is not charged for it."""

    def __init__(
        self, first: pb.BotMessage, rest: AsyncIterator[pb.BotMessage], arena_time: ArenaTime
    ) -> None:
        self._time = arena_time
        self._moves: list[pb.Move] = []
        self._arrivals: list[int] = []
        self._added, self._taken = asyncio.Event(), asyncio.Event()
        self.reader = asyncio.create_task(self._read(first, rest))
        self.reader.add_done_callback(lambda _: self._added.set())

    async def take(self) -> tuple[list[pb.Move], list[int]] | None:
        """Wait for moves. None once the bot has closed its side; raises what broke the stream."""
        while not self._moves:
            if self.reader.done():
                return self.reader.result()
            self._added.clear()
            await self._added.wait()
        taken = self._moves, self._arrivals
        self._moves, self._arrivals = [], []
        self._taken.set()
        return taken

    async def _read(self, first: pb.BotMessage, rest: AsyncIterator[pb.BotMessage]) -> None:
        self._add(first)
        size = 0
        async for message in rest:
            if message.HasField("hello"):
                raise InputError("a stream has only one hello")
            size = (size if self._moves else 0) + message.ByteSize()
            self._add(message)
            full = len(self._moves) >= limits.MOVES_PER_MESSAGE or size >= limits.MESSAGE_BYTES
            if full and self._moves:
                self._taken.clear()
                await self._taken.wait()

    def _add(self, message: pb.BotMessage) -> None:
        count = len(message.moves)
        if count > limits.MOVES_PER_MESSAGE:
            limit = f"a message may hold at most {limits.MOVES_PER_MESSAGE} moves"
            raise RefusalError(Why.OVER_LIMIT, limit)
        self._moves += message.moves
        self._arrivals += [self._time.now] * count
        self._added.set()
