"""The HTTP server, on the event loop that the referee runs on."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager

import uvicorn

from lost_cities.matches.venue import Venue
from lost_cities.settings import Settings, split_address
from lost_cities.web.app import application
from lost_cities.web.site import Site
from lost_cities_engine import InputError

_GRACE_SECONDS = 2


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they belong to the process's owner


@asynccontextmanager
async def listening(settings: Settings, venue: Venue) -> AsyncIterator[int]:
    """Serve until the block ends, and yield the port."""
    site = Site(settings, venue)
    config = uvicorn.Config(
        application(site),
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
    )
    settings.tls_pair()  # names the cause, where uvicorn would only fail
    config.load()
    with closing(_bound(settings.web)) as listener:
        server = _Server(config)
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield listener.getsockname()[1]
        finally:
            site.feeds.close()  # or the server would wait its whole grace for spectators
            server.should_exit = True
            await serving


def _bound(address: str) -> socket.socket:
    host, port = split_address(address)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"cannot serve the web page on {address} ({error.strerror}); choose another with --web"
        ) from None
