"""The gRPC server, with health and reflection."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from lost_cities.matches import limits
from lost_cities.matches.venue import Venue
from lost_cities.rpc.door import Service, handlers
from lost_cities.settings import Settings
from lost_cities_engine import InputError

_GRACE_SECONDS = 5
_OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server would silently share the port
    "grpc.max_receive_message_length": limits.MESSAGE_BYTES,
    # The defaults cancel calls in a burst of a few thousand.
    "grpc.server.max_pending_requests": 20_000,
    "grpc.server.max_pending_requests_hard_limit": 40_000,
    "grpc.http2.min_ping_interval_without_data_ms": 1_000,  # admits clients' keepalive pings
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.keepalive_time_ms": 20_000,  # finds bots whose link died without a word
}


@asynccontextmanager
async def listening(
    settings: Settings, venue: Venue, services: Sequence[Service]
) -> AsyncIterator[int]:
    """Serve until the block ends, and yield the port."""
    server = grpc.aio.server(options=list(_OPTIONS.items()))
    server.add_generic_rpc_handlers([handlers(service, venue) for service in services])
    names = [service.descriptor.full_name for service in services]
    reporter = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(reporter, server)
    reflection.enable_server_reflection(
        [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    address, tls = settings.listen, settings.tls_pair()
    try:
        if tls:
            port = server.add_secure_port(address, grpc.ssl_server_credentials([tls]))
        else:
            port = server.add_insecure_port(address)
    except RuntimeError:
        raise InputError(f"cannot listen on {address}; is the port in use?") from None

    async def report_health() -> None:
        reported, response = None, health_pb2.HealthCheckResponse
        while True:
            if reported != venue.time.healthy:
                reported = venue.time.healthy
                for name in ("", *names):
                    await reporter.set(name, response.SERVING if reported else response.NOT_SERVING)
            await asyncio.sleep(0.25)

    reporting = asyncio.create_task(report_health())
    await server.start()
    try:
        yield port
    finally:
        reporting.cancel()
        await reporter.enter_graceful_shutdown()
        venue.lobby.close()  # or `stop` would wait its whole grace for idle streams
        await server.stop(_GRACE_SECONDS)
