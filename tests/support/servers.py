"""Fixtures for real servers, and a bot that is driven by hand over the stream."""

import asyncio
import itertools
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager

import grpc
import pytest
import redis

from lost_cities.sdk.connection import aio_channel, credentials, refusal_reason
from lost_cities.sdk.local_server import LocalServer
from lost_cities.store.connection import connect
from lost_cities.store.own_redis import own_redis, own_redis_url
from lost_cities.v1 import matches_pb2, play_pb2
from lost_cities.v1.lost_cities_pb2_grpc import LostCitiesStub
from lost_cities.v1.matches_pb2_grpc import MatchesStub
from lost_cities.v1.play_pb2_grpc import BotsStub
from lost_cities_engine.game.record import Record
from tests.support.waiting import PATIENCE, eventually

_numbers = itertools.count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared by every test that neither stops it nor needs it empty. Use `unique` names."""
    with LocalServer(tmp_path_factory.mktemp("server")) as running:
        yield running
    assert_clean_log(running)


@pytest.fixture
def own_server(tmp_path):
    with LocalServer(tmp_path / "server") as running:
        yield running
    assert_clean_log(running)


@pytest.fixture(name="redis")
async def bare_redis(tmp_path):
    """An empty Redis, with no server."""
    async with own_redis(tmp_path) as url, connect(url) as client:
        yield client


@asynccontextmanager
async def dialling():
    async with AsyncExitStack() as stack:

        def dial(server, token=None):
            client = Client(server.address, token)
            stack.push_async_callback(client.channel.close)
            return client

        yield dial


@pytest.fixture
async def dial():
    """`dial(server, token)` gives a Client, closed when the test ends."""
    async with dialling() as dial:
        yield dial


def assert_clean_log(server):
    assert "Traceback" not in server.log.read_text()


def unique(name):
    return f"{name}-{next(_numbers)}"


def redis_of(server):
    return redis.Redis.from_url(own_redis_url(server.folder))


def replica_of(server, folder):
    """A second server on the same Redis."""
    url = own_redis_url(server.folder)
    return LocalServer(folder, redis_url=url, operator_token=server.operator_token)


def cli(*args, server=None, token=None, check=True, **options):
    """Run the real command; with a server, as its operator unless given a token."""
    where = (
        ["--server", server.address, "--token", token or server.operator_token] if server else []
    )
    command = [sys.executable, "-m", "lost_cities", *map(str, args), *where]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, **options)
    assert "Traceback" not in done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


@contextmanager
def refused(code, reason=None, match=""):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert caught.value.code().name == code, caught.value.details()
    assert match in caught.value.details()
    assert reason is None or refusal_reason(caught.value) == f"REFUSAL_REASON_{reason}"


class _Signed:
    def __init__(self, stub, token):
        self._stub, self._metadata = stub, credentials(token)

    def __getattr__(self, name):
        method = getattr(self._stub, name)
        return lambda *args, **options: method(*args, metadata=self._metadata, **options)


class Client:
    """One identity's calls. `stub(SomeStub)` signs any other service's."""

    def __init__(self, address, token):
        self.address, self.channel, self.token = address, aio_channel(address), token
        self.games, self.matches = self.stub(LostCitiesStub), self.stub(MatchesStub)
        self.bots = self.stub(BotsStub)

    def stub(self, stub_class):
        return _Signed(stub_class(self.channel), self.token)

    async def match(self, first, second, games=1, config=None, **clock):
        request = matches_pb2.CreateMatchRequest(
            first=first, second=second, games=games, config=config, clock=clock
        )
        return (await self.matches.CreateMatch(request)).match_id

    async def status(self, match_id):
        ref = matches_pb2.MatchRef(match_id=match_id)
        return await self.matches.GetMatch(ref, wait_for_ready=True)

    async def finished(self, match_id):
        """Wait for the match to end, and return its records, verified."""

        async def done():
            return (await self.status(match_id)).done

        await eventually(done)
        listing = self.matches.ListRecords(matches_pb2.ListRecordsRequest(match_id=match_id))
        records = [Record.from_json(record.json) async for record in listing]
        for record in records:
            record.verify()
        return records

    async def stream(self, **hello):
        call = self.bots.Play(wait_for_ready=True)
        await call.write(play_pb2.BotMessage(hello=hello))
        stream = Stream(call)
        await stream.read()
        return stream


class Stream:
    def __init__(self, call):
        self.call, self.cursor = call, None
        self.turns, self.receipts, self.results = [], [], []

    async def read(self):
        update = await asyncio.wait_for(self.call.read(), PATIENCE)
        self.turns += update.turns
        self.receipts += update.receipts
        self.results += update.results
        if update.HasField("results_cursor"):
            self.cursor = update.results_cursor

    async def next(self, queue):
        while not queue:
            await self.read()
        return queue.pop(0)

    async def turn(self):
        return await self.next(self.turns)

    async def result(self):
        return await self.next(self.results)

    async def send(self, *moves):
        await self.call.write(play_pb2.BotMessage(moves=moves))

    async def move(self, move):
        await self.send(move)
        return await self.next(self.receipts)

    async def play_out(self, games=1):
        """Answer every turn until that many results are in, and return those."""
        while len(self.results) < games:
            if self.turns:
                turns, self.turns = self.turns, []
                await self.send(*map(plain_move, turns))
            await self.read()
        return self.results


def plain_move(turn, **fields):
    """Discard the first card and draw from the deck, under the classic rules."""
    actions = (
        {"action_id": 16} if turn.state_version % 2 else {"action_id": 1, "draw_action_id": 16}
    )
    place = {"game_id": turn.game_id, "state_version": turn.state_version}
    return play_pb2.Move(**place | actions | fields)
