"""Work that is done once for many visitors, and bounded."""

import asyncio
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.settings import Settings
from lost_cities.web import feeds
from lost_cities.web.charts import Axis
from lost_cities.web.memo import Memo
from lost_cities.web.visitors import Visitors
from tests.support.servers import redis_of
from tests.support.waiting import eventually


class Spectator:
    def __init__(self, response):
        self.received, self.leave = b"", asyncio.Event()
        self.task = asyncio.create_task(response({"type": "http"}, self._receive, self._send))

    async def _receive(self):
        await self.leave.wait()
        return {"type": "http.disconnect"}

    async def _send(self, message):
        self.received += message.get("body", b"")


async def admit():
    pass


async def test_spectators_share_one_read_until_the_last_has_left(monkeypatch):
    monkeypatch.setattr(feeds, "FOLLOWERS", 20)
    hub, values, reads = feeds.Feeds(), asyncio.Queue(), []

    async def read():
        reads.append(await values.get())
        return reads[-1]

    crowd = [Spectator(hub.follow("game", read, 0, admit)) for _ in range(20)]
    for value in ("one", "one", "two\nlines"):
        values.put_nowait(value)

    async def all_told():
        return all(b"lines" in spectator.received for spectator in crowd)

    await eventually(all_told)
    assert len(reads) == 3
    expected = b"event: message\ndata: one\n\nevent: message\ndata: two\ndata: lines\n\n"
    assert {spectator.received for spectator in crowd} == {expected}
    with pytest.raises(RefusalError, match="20 spectators"):
        hub.follow("other", read, 0, admit)
    assert hub.pause > 0
    for spectator in crowd:
        spectator.leave.set()
        await spectator.task
    assert hub.pause == 0


async def test_a_feed_ends_when_its_follower_is_no_longer_admitted(monkeypatch):
    monkeypatch.setattr(feeds, "_CHECK_SECONDS", 0.01)
    checks = []

    async def read():
        return "standings"

    async def admit_twice():
        checks.append(None)
        if len(checks) > 2:
            raise RefusalError(Why.UNAUTHENTICATED, "revoked")

    await Spectator(feeds.Feeds().follow("cup", read, 60, admit_twice)).task
    assert len(checks) == 3


async def test_a_memo_works_once_refuses_a_rush_and_forgets_the_oldest():
    memo, made, go = Memo(most_waiting=2, most_characters=8), [], asyncio.Event()

    def get(key):
        async def make():
            await go.wait()
            made.append(key)
            return key * 4

        return asyncio.create_task(memo.get(key, make))

    impatient, *waiting = map(get, "aaab")
    with pytest.raises(RefusalError, match="busy"):
        await get("c")
    impatient.cancel()
    go.set()
    assert await asyncio.gather(*waiting) == ["aaaa", "aaaa", "bbbb"]
    for key in "acab":
        await get(key)
    assert made == list("abcb")


@given(st.lists(st.floats(-1e9, 1e9), min_size=1), st.booleans())
def test_an_axis_holds_its_values(values, rounded):
    axis = Axis.over(values, least_span=1, rounded=rounded)
    assert all(0 <= axis.share(value) <= 100 for value in values)
    assert 2 <= len(axis.ticks) <= 8


@pytest.mark.parametrize(
    ("web", "forced", "admits"),
    [("127.0.0.1:1", None, True), ("0.0.0.0:1", None, False), ("0.0.0.0:1", True, True)],
)
def test_a_page_beyond_loopback_needs_a_token_by_default(web, forced, admits, server):
    identities = SimpleNamespace(allow_anonymous=True)
    venue = SimpleNamespace(redis=redis_of(server), identities=identities)
    assert Visitors(Settings(web=web, allow_anonymous=forced), venue).admits_guests == admits
