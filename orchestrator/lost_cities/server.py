"""Starts the parts of a server in order, and stops them in reverse."""

import asyncio
import gc
import os
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import NamedTuple

import structlog

from lost_cities.matches.identities import new_token
from lost_cities.matches.venue import Venue
from lost_cities.rpc import metrics
from lost_cities.rpc.bots import BotService
from lost_cities.rpc.door import Service
from lost_cities.rpc.identities import IdentityService
from lost_cities.rpc.jobs import JobService
from lost_cities.rpc.ladder import LadderService
from lost_cities.rpc.listener import listening
from lost_cities.rpc.matches import MatchService
from lost_cities.rpc.policies import PolicyService
from lost_cities.rpc.sessions import SessionService
from lost_cities.rpc.tournaments import TournamentService
from lost_cities.settings import Settings, split_address
from lost_cities.store.connection import check_fitness, connect
from lost_cities.store.own_redis import own_redis
from lost_cities.web import listener as web
from lost_cities_engine import InputError

log = structlog.get_logger()


class Serving(NamedTuple):
    address: str
    page: str
    token_file: Path | None  # where the operator's token is, unless it was a setting


async def serve(settings: Settings, on_ready: Callable[[Serving], None]) -> None:
    """Run until SIGINT or SIGTERM."""
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with AsyncExitStack() as stack:
        if settings.redis_url:
            url = settings.redis_url.get_secret_value()
        else:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            url = await stack.enter_async_context(own_redis(settings.data_dir))
        redis = await stack.enter_async_context(connect(url))
        await check_fitness(redis)
        token, token_file = _operator_token(settings)
        venue = Venue(redis, token, settings)
        services: list[Service] = [
            SessionService(venue),
            BotService(venue),
            MatchService(venue),
            IdentityService(venue),
            TournamentService(venue),
            LadderService(venue),
            PolicyService(venue),
            JobService(venue),
        ]
        await stack.enter_async_context(venue.running())
        port = await stack.enter_async_context(listening(settings, venue, services))
        address = _with_port(settings.listen, port, "https://" if settings.tls_cert else "")
        port = await _open_web_page(stack, settings, venue)
        page = _with_port(settings.web, port, "https://" if settings.tls_cert else "http://")
        if settings.metrics:
            port = stack.enter_context(metrics.exposed(*split_address(settings.metrics), venue))
            log.info("serving metrics", address=_with_port(settings.metrics, port))
        # Moves make almost no cycles, so the collector need not keep walking the live games.
        gc.freeze()
        gc.set_threshold(5_000)
        log.info("serving", listen=address, web=page, anonymous=settings.admits_anonymous)
        on_ready(Serving(address, page, token_file))
        await stop.wait()
        log.info("stopping")


async def _open_web_page(stack: AsyncExitStack, settings: Settings, venue: Venue) -> int:
    try:
        return await stack.enter_async_context(web.listening(settings, venue))
    except InputError:
        if "web" in settings.model_fields_set:
            raise
    # Nobody asked for the usual port, so its being taken is no reason not to referee.
    anywhere = settings.model_copy(update={"web": _with_port(settings.web, 0)})
    return await stack.enter_async_context(web.listening(anywhere, venue))


def _with_port(address: str, port: int, scheme: str = "") -> str:
    return f"{scheme}{address.rpartition(':')[0]}:{port}"


def _operator_token(settings: Settings) -> tuple[str, Path | None]:
    if settings.operator_token:
        return settings.operator_token.get_secret_value(), None
    file = settings.data_dir / "operator-token"
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with os.fdopen(os.open(file, os.O_RDWR | os.O_CREAT, 0o600), "r+") as stream:
        if not (token := stream.read().strip()):
            stream.write(token := new_token())
    return token, file
