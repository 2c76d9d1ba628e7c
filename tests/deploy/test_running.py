"""The compose file's services, run as local processes and played through."""

import asyncio
import json
import shutil
import signal
import ssl
import subprocess
from functools import partial
from types import SimpleNamespace

import grpc
import httpx
import pytest

from lost_cities.sdk.connection import ServerError
from lost_cities.sdk.runner import Runner
from lost_cities_engine.agents.lookup import built_in
from tests.deploy.compose import Stack, make_env
from tests.deploy.hosts import NEEDS, REDIS, UNFIT, streams_by_server
from tests.support.servers import cli
from tests.support.waiting import PATIENCE, eventually, wait_until

pytestmark = pytest.mark.skipif(UNFIT, reason=NEEDS)


def inside(host, *arguments):
    done = host.run("lost-cities", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def operator_token(stack):
    return stack["server"].environment["LOST_CITIES_TOKEN"]


def front_page(url, token, **options):
    with httpx.Client(trust_env=False, timeout=PATIENCE, **options) as client:
        return client.get(url, headers={"authorization": f"Bearer {token}"}).status_code


async def test_the_default_services_play_train_and_keep_their_games(project, dial):
    make_env(project, LOST_CITIES_WEB_HOSTS="arena.test")
    with Stack(project) as stack:
        stack.up()
        assert set(stack.hosts) == {"redis", "server", "worker"}
        redis, server = stack["redis"], stack["server"]
        outside = SimpleNamespace(address=stack.published("server", "50051"))
        token = inside(server, "token", "issue", "ann")["token"]
        ann = dial(outside, token)
        match = await ann.match("ann", "deep-cfr", 4)
        cli("bot", "run", "heuristic", "--games", 4, server=outside, token=token)
        records = await ann.finished(match)
        assert [record.result.forfeited for record in records] == [False] * 4

        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            await dial(outside).status(match)
        host, port = redis.address(REDIS).split(":")
        assert "NOAUTH" in server.run("redis-cli", "-h", host, "-p", port, "ping").stdout
        page = f"http://{stack.published('server', '8080')}/"
        assert front_page(page, operator_token(stack), headers={"host": "arena.test"}) == 200

        job = inside(
            server, "job", "submit", "new", "--from", "deep-cfr", "--iterations=1", "--wait"
        )
        assert job["registered"]

        redis.kill()
        assert not stack.healthy(redis)
        wait_until(lambda: not stack.healthy(server), "the server's health follows Redis")
        redis.start()
        stack.wait_healthy(server)
        assert await ann.finished(match) == records

        # The backup and the restore of docs/deploying.md.
        assert not redis.run("redis-cli", "-h", host, "-p", port, "--rdb", "a.rdb").returncode
        assert [stack[name].stop() for name in ("worker", "server", "redis")] == [0, 0, 0]
        shutil.rmtree(redis.folder / "data/appendonlydir")
        shutil.copy(redis.folder / "a.rdb", redis.folder / "data/appendonly.aof")
        for service in (redis, server):
            service.start()
            stack.wait_healthy(service)
        assert await ann.finished(match) == records


async def test_bots_play_through_the_proxy_while_servers_freeze_and_die(project, dial):
    make_env(project, COMPOSE_PROFILES="replicas", REPLICAS=2)
    with Stack(project) as stack:
        stack.up()
        wait_until(
            lambda: streams_by_server(stack["proxy"]) == [0, 0, 0], "the proxy finds every server"
        )
        proxy = SimpleNamespace(address=stack.published("proxy", "50052"))
        operator = dial(proxy, operator_token(stack))
        names = ["ann", "bob", "cat"]
        tokens = [inside(stack["server"], "token", "issue", name)["token"] for name in names]

        async def play(token):
            runner = Runner(built_in("heuristic"), token, proxy.address, max_games=4)
            return [game async for game in runner.results()]

        async def settled(streams, backend="grpc"):
            return streams_by_server(stack["proxy"], backend) == streams

        async with asyncio.TaskGroup() as group:
            bots = []
            # One at a time: the proxy's threads may pick one server for calls that come together.
            for token, spread in zip(tokens, ([0, 0, 1], [0, 1, 1], [1, 1, 1]), strict=True):
                bots.append(group.create_task(play(token)))
                await eventually(partial(settled, spread))
            match = await operator.match("ann", "bob", 40)
            stack["server"].signal(signal.SIGSTOP)
            stack["replica"].kill()
            await eventually(lambda: settled([3]))
            records = await operator.finished(match)
            assert [record.result.forfeited for record in records] == [False] * 40
            await eventually(partial(settled, [0], "web"))  # which has checks of its own
            assert front_page(f"http://{stack.published('proxy', '8081')}/", tokens[0]) == 200
            for bot in bots:
                bot.cancel()
        await eventually(lambda: settled([0]))  # the proxy passes a hang-up on

        stack.hosts["replica"][1].kill()
        wait_until(lambda: not stack.healthy(stack["proxy"]), "the proxy's health follows theirs")
        stack["server"].signal(signal.SIGCONT)
        stack.wait_healthy(stack["proxy"])
        assert await operator.finished(match) == records


async def test_a_bot_behind_the_proxy_learns_why_it_is_sent_away(project):
    """HAProxy 2.6 turns the status of a stream that the server ends into CANCELLED."""
    make_env(project, COMPOSE_PROFILES="replicas", REPLICAS=0)
    with Stack(project) as stack:
        stack.up()
        address = stack.published("proxy", "50052")

        async def ending(token):
            with pytest.raises(ServerError) as caught:
                await asyncio.wait_for(
                    anext(Runner(built_in("random"), token, address).results()), PATIENCE
                )
            return str(caught.value)

        assert "the token is unknown" in await ending("stale")
        token = inside(stack["server"], "token", "issue", "ann")["token"]
        twins = [asyncio.create_task(ending(token)) for _ in range(2)]
        (displaced,), (other,) = await asyncio.wait(twins, return_when=asyncio.FIRST_COMPLETED)
        other.cancel()
        assert "another process has connected" in displaced.result()


async def test_the_clocks_wait_for_a_proxy_that_is_down(project, dial):
    make_env(project, COMPOSE_PROFILES="replicas", REPLICAS=0)
    with Stack(project) as stack:
        stack.up()
        direct = SimpleNamespace(address=stack.published("server", "50051"))
        operator = dial(direct, operator_token(stack))
        inside(stack["server"], "token", "issue", "absent")
        await operator.finished(await operator.match("absent", "random", join_seconds=0.1))
        stack["proxy"].kill()
        match = await operator.match("absent", "random", join_seconds=1)
        await asyncio.sleep(3)
        assert not (await operator.status(match)).done
        stack["proxy"].start()
        await operator.finished(match)
        assert "the proxy is down" in stack["server"].log.read_text()


def test_the_proxy_serves_tls(project, monkeypatch):
    make_env(project, COMPOSE_PROFILES="replicas", PROXY_PEM="arena.pem", REPLICAS=0)
    with Stack(project) as stack:
        pem, certificate = project / "deploy/proxy/arena.pem", project / "certificate.pem"
        names = ",".join(f"IP:{stack.subnet}.{number}" for number in range(1, 9))
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a"
        files = ["-keyout", pem, "-out", certificate, "-addext", f"subjectAltName={names}"]
        subprocess.run([*request.split(), *files], check=True, capture_output=True)
        pem.write_text(certificate.read_text() + pem.read_text())
        stack.up()
        monkeypatch.setenv("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", str(certificate))
        proxy = SimpleNamespace(address=f"https://{stack.published('proxy', '50052')}")
        played = cli(
            "match",
            "heuristic",
            "random",
            "--games=2",
            "--json",
            server=proxy,
            token=operator_token(stack),
        )
        assert json.loads(played.stdout)["games"] == 2
        trust = ssl.create_default_context(cafile=certificate)
        page = f"https://{stack.published('proxy', '8081')}/"
        assert front_page(page, operator_token(stack), verify=trust) == 200
