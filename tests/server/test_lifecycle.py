import asyncio
import os
import signal

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from lost_cities.sdk.local_server import LocalServer
from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities_engine import InputError
from tests.support.servers import cli, plain_move, redis_of, refused, replica_of
from tests.support.waiting import eventually, have_ended, wait_until


async def health_is(client, status):
    check = health_pb2_grpc.HealthStub(client.channel).Check
    return (await check(health_pb2.HealthCheckRequest())).status == status


def test_reflection_lists_the_services(server):
    with grpc.insecure_channel(server.address) as channel:
        services = ProtoReflectionDescriptorDatabase(channel).get_services()
        assert {"lost_cities.v1.LostCities", "lost_cities.v1.Bots"} <= set(services)


async def test_an_answered_move_survives_kill_9_and_redis_does_not(own_server, dial):
    client = dial(own_server)
    await client.games.NewGame(pb.NewGameRequest(session_id="kept"))
    step = await client.games.ApplyAction(pb.ApplyActionRequest(session_id="kept", action_id=1))
    children = psutil.Process(own_server.pid).children(recursive=True)
    assert redis_of(own_server).info()["process_id"] in [child.pid for child in children]
    own_server.kill()
    wait_until(lambda: have_ended(children))
    own_server.start()
    ref = pb.SessionRef(session_id="kept")
    assert await dial(own_server).games.GetObservation(ref) == step.observation


async def test_a_match_resumes_by_itself_after_a_kill(own_server, pair_on):
    pair = pair_on(own_server)
    match, ann, bob = await pair.start(games=4, move_seconds=1, bank_seconds=0)
    await ann.move(plain_move(await ann.turn()))
    own_server.kill()
    await asyncio.sleep(1.5)  # longer than the bots' clocks
    own_server.start()
    clients = zip(pair.clients, (ann, bob), strict=True)
    streams = [await c.stream(max_games=4, results_cursor=old.cursor) for c, old in clients]
    await asyncio.gather(*(stream.play_out(4) for stream in streams))
    assert [len(record.actions) for record in await pair.operator.finished(match)] == [88] * 4


async def test_its_redis_comes_back_if_killed(own_server, dial):
    client = dial(own_server)
    await client.games.NewGame(pb.NewGameRequest(session_id="kept"))
    os.kill(redis_of(own_server).info()["process_id"], signal.SIGKILL)

    async def moved():
        call = client.games.ApplyAction(pb.ApplyActionRequest(session_id="kept", action_id=1))
        assert (await call.code()).name in ("OK", "UNAVAILABLE")
        return await call.code() is grpc.StatusCode.OK

    await eventually(moved)


async def test_health_follows_redis(own_server, dial):
    client, pid = dial(own_server), redis_of(own_server).info()["process_id"]
    assert await health_is(client, health_pb2.HealthCheckResponse.SERVING)
    os.kill(pid, signal.SIGSTOP)
    try:
        await eventually(lambda: health_is(client, health_pb2.HealthCheckResponse.NOT_SERVING))
    finally:
        os.kill(pid, signal.SIGCONT)
    await eventually(lambda: health_is(client, health_pb2.HealthCheckResponse.SERVING))


async def test_shutdown_sends_bots_away_to_reconnect(own_server, pair_on):
    stream = await pair_on(own_server).clients[0].stream()
    stopped = asyncio.create_task(asyncio.to_thread(own_server.stop))
    with refused("UNAVAILABLE", "UNAVAILABLE", "shutting down"):
        await stream.read()
    assert await stopped == 0


async def test_two_servers_make_each_game_once(own_server, pair_on, tmp_path):
    with replica_of(own_server, tmp_path / "replica") as replica:
        pair = pair_on(own_server, replica)
        streams = [await client.stream(max_games=8) for client in pair.clients]
        match = await pair.operator.match(*pair.names, 40)
        await asyncio.gather(*(stream.play_out(40) for stream in streams))
        assert len(await pair.operator.finished(match)) == 40
        assert redis_of(own_server).xlen("lc:outcomes") == 40


async def test_a_reused_session_id_does_not_fool_another_servers_cache(own_server, dial, tmp_path):
    with replica_of(own_server, tmp_path / "replica") as replica:
        here, there = dial(own_server), dial(replica)
        await here.games.NewGame(pb.NewGameRequest(session_id="s"))
        await there.games.EndSession(pb.SessionRef(session_id="s"))
        second = await there.games.NewGame(pb.NewGameRequest(session_id="s"))
        step = await here.games.ApplyAction(pb.ApplyActionRequest(session_id="s", action_id=1))
        assert step.observation.hand == second.hand[1:]


def test_a_port_or_a_folder_in_use_is_refused(own_server, tmp_path):
    with pytest.raises(InputError, match="another server is using"):
        LocalServer(own_server.folder).start()
    with pytest.raises(InputError, match="cannot listen"):
        LocalServer(tmp_path / "other", listen=own_server.address).start()


def test_without_redis_the_install_command_is_printed(tmp_path):
    done = cli("serve", "--data-dir", tmp_path, env={"PATH": str(tmp_path)}, check=False)
    assert done.returncode == 1
    assert "install redis" in done.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (("CONFIG", "SET", "maxmemory-policy", "volatile-lru"), "maxmemory-policy to noeviction"),
        (("CONFIG", "SET", "appendonly", "no"), "appendonly to yes"),
        (("CONFIG", "SET", "appendfsync", "everysec"), "appendfsync to always"),
        (("SET", "lc:format", "2"), "format version 2"),
    ],
)
def test_an_unfit_redis_is_refused(own_server, tmp_path, command, cause):
    redis_of(own_server).execute_command(*command)
    with pytest.raises(InputError, match=cause):
        replica_of(own_server, tmp_path / "replica").start()
