"""Every address, and the door that each request passes: who is calling, and what went wrong."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from redis.exceptions import RedisError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from lost_cities.matches.identities import ANONYMOUS
from lost_cities.matches.refusal import RefusalError
from lost_cities.web.errors import Problem
from lost_cities.web.guard import HEALTH_PATH, Guard
from lost_cities.web.pages import bots, front, games, ladder, play, sign_in, tournaments, training
from lost_cities.web.site import Site, Visit

Page = Callable[[Visit], Awaitable[Response]]

_BODY_BYTES = 8_192
_CALLS_A_REQUEST = 10  # a page takes at least that much more of the event loop than a gRPC call

PAGES: dict[str, Page] = {
    "GET /": front.page,
    "GET /feed": front.feed,
    "GET /tournaments": tournaments.index,
    "GET /tournaments/{id}": tournaments.page,
    "GET /tournaments/{id}/feed": tournaments.feed,
    "GET /tournaments/{id}/games": tournaments.games,
    "GET /ladder": ladder.page,
    "GET /ladder/feed": ladder.feed,
    "GET /training": training.index,
    "GET /training/feed": training.index_feed,
    "GET /training/{id}": training.page,
    "GET /training/{id}/feed": training.feed,
    "GET /bot": bots.page,
    "GET /games/{id}": games.page,
    "GET /games/{id}/feed": games.feed,
    "GET /games/{id}/analysis": games.analysis,
    "GET /games/{id}/record": games.record,
    "GET /play": play.lobby,
    "POST /play": play.start,
    "GET /play/{id}": play.table,
    "GET /play/{id}/position": play.position,
    "GET /play/{id}/hint": play.hint,
    "POST /play/{id}/move": play.move,
    "POST /play/{id}/resign": play.resign,
}
_WITHOUT_IDENTITY: dict[str, Page] = {
    "GET /sign-in": sign_in.page,
    "POST /sign-in": sign_in.enter,
    "POST /sign-out": sign_in.leave,
}


def application(site: Site) -> ASGIApp:
    async def health(_: Request) -> Response:
        healthy = site.venue.time.healthy
        return PlainTextResponse("ok" if healthy else "Redis is down", 200 if healthy else 503)

    async def unrouted(request: Request, error: Exception) -> Response:
        caller = ANONYMOUS
        with suppress(RefusalError, RedisError):  # it is only for the page's heading
            caller = await site.visitors.identify(request)
        return Problem.of(error).response(request.headers, caller)

    routes = [
        Route(HEALTH_PATH, health),
        *(_route(site, address, page, identify=True) for address, page in PAGES.items()),
        *(_route(site, address, page, False) for address, page in _WITHOUT_IDENTITY.items()),
        Mount("/static", StaticFiles(packages=[("lost_cities.web", "static")])),
    ]
    app = Starlette(
        routes=routes, exception_handlers={HTTPException: unrouted}, max_body_size=_BODY_BYTES
    )
    return Guard(app, [site.settings.web, *site.settings.web_hosts.split(",")])


def _route(site: Site, address: str, page: Page, identify: bool) -> Route:
    method, path = address.split()

    async def door(request: Request) -> Response:
        caller = ANONYMOUS
        try:
            if identify:
                caller = await site.visitors.identify(request)
                site.venue.quotas.spend(caller, _CALLS_A_REQUEST)
            return await page(Visit(site, request, caller))
        except Exception as error:
            back = sign_in.way_back(request)
            return Problem.of(error).response(request.headers, caller, back)

    return Route(path, door, methods=[method])
