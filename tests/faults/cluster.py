"""Redis, two servers behind the deployment's own proxy, and workers, each open to faults."""

import asyncio
import secrets
import sys
import time
from contextlib import suppress

import grpc
import httpx
from google.protobuf.empty_pb2 import Empty
from redis.asyncio import Redis
from redis.exceptions import RedisError

from lost_cities.sdk.connection import refusal_reason
from lost_cities.sdk.fault_proxy import FaultProxy
from lost_cities.store import keys
from lost_cities.store.own_redis import redis_program
from lost_cities.v1.identities_pb2 import IdentityRef
from lost_cities.v1.identities_pb2_grpc import IdentitiesStub
from tests.deploy.hosts import GRPC, PROXY_HEALTH, REDIS, ROOT, WEB, Network, streams_by_server
from tests.faults.links import RedisLink
from tests.faults.witness import Witness
from tests.support.servers import Client
from tests.support.waiting import PATIENCE, eventually

_REDIS_SETTINGS = "--bind 0.0.0.0 --port 6379 --appendonly yes --appendfsync always --save"
_LEASE_SECONDS = 2


async def patiently(call):
    """Repeat a call through any outage, as an operator's script would."""
    give_up = time.monotonic() + 2 * PATIENCE
    while True:
        try:
            async with asyncio.timeout(10):
                return await call()
        except (grpc.RpcError, TimeoutError) as error:
            final = isinstance(error, grpc.RpcError) and refusal_reason(error)
            if (
                final not in (None, False, "REFUSAL_REASON_UNAVAILABLE")
                or time.monotonic() > give_up
            ):
                raise
        await asyncio.sleep(0.2)


class Cluster(Network):
    """Use it with `async with`. `plant` names a fault to build into the servers."""

    def __init__(self, folder, workers=0, plant=None):
        super().__init__(folder)
        self.plant, self.token = plant, secrets.token_hex(16)
        self.redis = self.host("redis")
        self.redis.command = [
            redis_program("server"),
            *self.redis.localize(_REDIS_SETTINGS).split(),
            "",
        ]
        self.proxy = self.host("proxy")
        self.servers = [self.host(f"server-{number}", "referee") for number in range(2)]
        self.links = {
            s: self.enter_context(RedisLink(self.redis.address(REDIS))) for s in self.servers
        }
        for server, link in self.links.items():
            program = ["tests.faults.planted", plant] if plant else ["lost_cities"]
            server.command = [sys.executable, "-m", *program, "serve"]
            server.environment = {
                "LOST_CITIES_REDIS_URL": f"redis://{link.address}",
                "LOST_CITIES_LISTEN": server.address(GRPC),
                "LOST_CITIES_WEB": server.address(WEB),
                "LOST_CITIES_PROXY_HEALTH_URL": f"http://{self.proxy.address(PROXY_HEALTH)}/ready",
                "LOST_CITIES_OPERATOR_TOKEN": self.token,
                "PYTHONPATH": ":".join([str(ROOT), *filter(None, sys.path)]),
            }
        self.workers = [self.host(f"worker-{number}") for number in range(workers)]
        for worker in self.workers:
            worker.command = ["lost-cities", "worker", f"--lease={_LEASE_SECONDS}"]
            worker.environment = {"LOST_CITIES_REDIS_URL": f"redis://{self.redis.address(REDIS)}"}
        config = self.proxy.folder / "haproxy.cfg"
        config.write_text(self.proxy.localize((ROOT / "deploy/proxy/haproxy.cfg").read_text()))
        self.proxy.command = ["haproxy", "-db", "-f", config]
        self.proxy.environment = {"PROXY_PEM": ""}
        self.address = self.proxy.address(GRPC)

    async def __aenter__(self):
        self.store = Redis.from_url(f"redis://{self.redis.address(REDIS)}", socket_timeout=1)
        self.operator = Client(self.address, self.token)
        self._web = httpx.AsyncClient(trust_env=False, timeout=1)
        try:
            self.proxy.start()
            await self.revive(self.redis)
            await asyncio.gather(*map(self.revive, self.servers + self.workers))
            await self.proxy_has_both()
            await patiently(lambda: self.operator.stub(IdentitiesStub).ListIdentities(Empty()))
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_):
        self.close()
        await asyncio.gather(self.store.aclose(), self.operator.channel.close(), self._web.aclose())

    async def revive(self, host):
        """Start it as often as it takes, as a restart policy does, until it is healthy."""

        async def up():
            if not host.running:
                host.start()
            await asyncio.sleep(0.1)
            with suppress(RedisError, httpx.HTTPError):
                if host is self.redis:
                    await self.store.exists("loaded")
                elif host in self.servers:
                    (await self._web.get(f"http://{host.address(WEB)}/healthz")).raise_for_status()
                return True

        await eventually(up)

    async def proxy_has_both(self):
        async def both():
            return len(await asyncio.to_thread(streams_by_server, self.proxy)) == 2

        await eventually(both)

    async def witness(self, name):
        """A new identity's bot, with a link of its own to the proxy."""
        issued = await self.operator.stub(IdentitiesStub).IssueToken(IdentityRef(name=name))
        return Witness(name, issued.token, self.enter_context(FaultProxy(self.address)))

    async def arena_seconds(self):
        return int(await self.store.hget(keys.CLOCK, "now")) / 1000

    async def clocks_run(self):
        """Whether bots are being charged for their time just now."""
        with suppress(RedisError):
            before = await self.arena_seconds()
            await asyncio.sleep(0.15)
            return await self.arena_seconds() - before >= 0.1
        return False

    def tracebacks(self):
        logs = [(host, host.log.read_text()) for host in self.servers + self.workers]
        return [f"{host.log} has a traceback" for host, text in logs if "Traceback" in text]
