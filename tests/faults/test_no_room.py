"""When Redis cannot write, callers are told to try again, and nothing is lost or decided."""

import asyncio
import os
import subprocess
from contextlib import contextmanager, suppress

import grpc
import pytest

from lost_cities.sdk.local_server import LocalServer
from lost_cities.v1 import lost_cities_pb2 as pb
from tests.faults.cluster import patiently
from tests.support.servers import assert_clean_log, plain_move, redis_of
from tests.support.waiting import eventually

_TRY_AGAIN = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED)


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "none", disk]).returncode:
        pytest.skip("only root on Linux can make a small file system to fill")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@contextmanager
def full_disk(server):
    ballast = server.folder / "ballast"
    with suppress(OSError):
        ballast.write_bytes(bytes(2**23))
    assert os.statvfs(server.folder).f_bavail == 0
    yield
    ballast.unlink()


@contextmanager
def full_memory(server):
    with redis_of(server) as redis:
        redis.config_set("maxmemory", 1)
        yield
        redis.config_set("maxmemory", 0)


class Table:
    """A practice table that is played until the server refuses."""

    def __init__(self, client):
        self._client, self.version = client, 0

    async def step(self):
        action = 16 if self.version % 2 else 1
        request = pb.ApplyActionRequest(
            session_id="t", action_id=action, expected_state_version=self.version
        )
        reply = await self._client.games.ApplyAction(request)
        self.version = reply.observation.state_version

    async def refusal(self):
        try:
            await self.step()
        except grpc.RpcError as error:
            return error.code()


async def ride_out(server, dial, shortage):
    ann = dial(server, server.issue("ann"))
    stream = await ann.stream()
    await ann.games.NewGame(pb.NewGameRequest(session_id="t"))
    table = Table(ann)
    await table.step()
    match = await ann.match("ann", "heuristic", move_seconds=3, bank_seconds=0)
    assert not (await stream.move(plain_move(await stream.turn()))).refusal
    with shortage(server):
        assert await eventually(table.refusal) in _TRY_AGAIN
        await asyncio.sleep(4)  # longer than the bot has for its move
        assert await table.refusal() in _TRY_AGAIN
    stream = await patiently(ann.stream)
    await stream.play_out()
    (record,) = await ann.finished(match)
    assert not record.result.forfeited
    seen = await ann.games.GetObservation(pb.SessionRef(session_id="t"))
    assert seen.state_version == table.version
    await table.step()


async def test_a_redis_out_of_memory(own_server, dial):
    await ride_out(own_server, dial, full_memory)


@pytest.mark.parametrize("log_fits", [True, False])
async def test_a_full_disk(small_disk, tmp_path, dial, log_fits):
    server = LocalServer(small_disk)
    if log_fits:
        server.log = tmp_path / "server.log"
    with server:
        await ride_out(server, dial, full_disk)
    assert_clean_log(server)
