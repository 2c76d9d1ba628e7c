"""Live pages, as server-sent events. Everyone who follows one thing shares one read of it.

The referee comes first: all feeds slow down together to stay within a fixed share of its time.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable

from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.web.errors import Problem

Read = Callable[[], Awaitable[str]]

FOLLOWERS = 800  # well within the 1,024 open files that a process is often allowed
_SHARE = 0.04
# Generous guesses, in seconds of CPU. benchmarks/web.py measures the share that results.
_READ_COST, _BYTE_COST, _SEND_COST = 500e-6, 0.15e-6, 100e-6
_CHECK_SECONDS = 10  # between checks of a follower's token, and of an idle link


class _Feed:
    def __init__(self) -> None:
        self.event, self.followers = b"", set[asyncio.Event]()
        self.reading: asyncio.Task[None] | None = None

    def wake(self) -> None:
        for follower in self.followers:
            follower.set()


class Feeds:
    def __init__(self) -> None:
        self._feeds: dict[Hashable, _Feed] = {}
        self._followers, self._bytes, self._closed = 0, 0, False

    def follow(
        self, key: Hashable, read: Read, seconds: float, admit: Callable[[], Awaitable[object]]
    ) -> Response:
        """Send what `read` gives whenever it changes, for as long as `admit` does not raise.

        Equal keys share the first one's `read`, so it must not depend on who is asking.
        """
        if self._followers >= FOLLOWERS:
            raise RefusalError(Why.OVER_LIMIT, f"{FOLLOWERS:,} spectators are watching already")

        async def serve(scope: Scope, receive: Receive, send: Send) -> None:
            if (feed := self._feeds.get(key)) is None:
                feed = self._feeds[key] = _Feed()
                feed.reading = asyncio.create_task(self._keep_reading(feed, read, seconds))
            feed.followers.add(woken := asyncio.Event())
            self._followers += 1
            events = self._events(feed, woken, admit)
            try:
                await StreamingResponse(events, 200, _HEADERS)(scope, receive, send)
            finally:
                self._followers -= 1
                feed.followers.remove(woken)
                if feed.reading and not feed.followers:
                    feed.reading.cancel()
                    self._bytes -= len(self._feeds.pop(key).event)

        return _Served(serve)

    def close(self) -> None:
        self._closed = True
        for feed in self._feeds.values():
            feed.wake()

    @property
    def pause(self) -> float:
        """How long a round of every feed must take, to keep to our share."""
        reading = _READ_COST * len(self._feeds) + _BYTE_COST * self._bytes
        return (reading + _SEND_COST * self._followers) / _SHARE

    async def _keep_reading(self, feed: _Feed, read: Read, seconds: float) -> None:
        while True:
            began = time.monotonic()
            try:
                event = _event("message", await read())
            except Exception as error:
                event = _event("problem", Problem.of(error).message)
            if not feed.followers:  # a client library swallowed the cancellation
                return
            self._bytes += len(event) - len(feed.event)
            if event != feed.event:
                feed.event = event
                feed.wake()
            slowness = min((time.monotonic() - began) / _SHARE, _CHECK_SECONDS)  # a huge table
            await asyncio.sleep(max(seconds, self.pause, slowness))

    async def _events(
        self, feed: _Feed, woken: asyncio.Event, admit: Callable[[], Awaitable[object]]
    ) -> AsyncIterator[bytes]:
        """A slow follower skips to the latest event, so nothing queues for it."""
        sent, check_at = b"", time.monotonic() + _CHECK_SECONDS
        while not self._closed:
            if time.monotonic() >= check_at:
                try:
                    await admit()
                except Exception:
                    return  # the browser asks again, and is told why
                check_at = time.monotonic() + _CHECK_SECONDS
                yield b":\n\n"
            elif feed.event != sent:
                yield (sent := feed.event)
            else:
                woken.clear()
                alarm = asyncio.get_running_loop().call_later(_CHECK_SECONDS, woken.set)
                await woken.wait()
                alarm.cancel()


_HEADERS = {"content-type": "text/event-stream", "x-accel-buffering": "no"}


class _Served(Response):
    def __init__(self, serve: Callable[[Scope, Receive, Send], Awaitable[None]]) -> None:
        self._serve = serve

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._serve(scope, receive, send)


def _event(name: str, text: str) -> bytes:
    lines = b"\ndata: ".join(text.encode().splitlines())
    return b"event: %b\ndata: %b\n\n" % (name.encode(), lines)
