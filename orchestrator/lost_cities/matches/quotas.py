"""How much of one server a caller may take, so that a flood costs only its sender."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from lost_cities.matches import limits
from lost_cities.matches.identities import Caller
from lost_cities.matches.refusal import RefusalError, Why


class Quotas:
    def __init__(self, calls_per_second: int) -> None:
        self._rate = calls_per_second
        # When each account's spending so far will have been earned back.
        self._paid_until: dict[str, float] = {}
        self._streams: Counter[str] = Counter()

    def spend(self, caller: Caller, calls: int = 1) -> None:
        """Count a request that costs as much as that many calls, or refuse it."""
        calls = min(calls, self._rate)
        if self._charge(caller, calls) > 0:
            self._charge(caller, -calls)
            message = f"over the limit of {self._rate} calls a second; slow down"
            raise RefusalError(Why.OVER_LIMIT, message)

    async def pace(self, caller: Caller, calls: int) -> None:
        """Count work on a stream, which is slowed down rather than broken off."""
        if (debt := self._charge(caller, calls)) > 0:
            await asyncio.sleep(debt)

    @contextmanager
    def stream(self, caller: Caller) -> Iterator[None]:
        account = caller.account
        if self._streams[account] >= limits.STREAMS:
            raise RefusalError(Why.OVER_LIMIT, f"at most {limits.STREAMS} streams may be open")
        self._streams[account] += 1
        try:
            yield
        finally:
            self._streams[account] -= 1

    def _charge(self, caller: Caller, calls: int) -> float:
        """Returns the seconds by which the caller is now past its burst."""
        account, now = caller.account, time.monotonic()
        until = max(now, self._paid_until.get(account, now)) + calls / self._rate
        self._paid_until[account] = until
        return until - now - limits.BURST_SECONDS
