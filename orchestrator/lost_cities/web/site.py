"""What all pages share, and what a page knows of one request."""

from collections.abc import Hashable
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl

import msgspec
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from lost_cities.matches.backroom import Backroom
from lost_cities.matches.identities import Caller
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.matches.venue import Venue
from lost_cities.settings import Settings
from lost_cities.web.feeds import Feeds, Read
from lost_cities.web.memo import Memo
from lost_cities.web.rendering import render
from lost_cities.web.visitors import Visitors
from lost_cities_engine import InputError

_Shape = TypeVar("_Shape", bound=msgspec.Struct)


class Site:
    def __init__(self, settings: Settings, venue: Venue) -> None:
        self.settings, self.venue = settings, venue
        self.visitors, self.feeds = Visitors(settings, venue), Feeds()
        # Apart, so that neither a hint nor a page waits behind a queue of analyses.
        self.hints, self.replays, self.studies = Memo(most_characters=2**20), Memo(), Memo()
        self.analyst = Backroom(niceness=5)


class Visit(NamedTuple):
    site: Site
    request: Request
    caller: Caller

    @property
    def venue(self) -> Venue:
        return self.site.venue

    @property
    def id(self) -> str:
        return str(self.request.path_params["id"])

    def query(self, shape: type[_Shape]) -> _Shape:
        return _checked(dict(self.request.query_params), shape)

    async def form(self, shape: type[_Shape]) -> _Shape:
        body = (await self.request.body()).decode(errors="replace")
        return _checked(dict(parse_qsl(body)), shape)

    def page(self, template: str, status: int = 200, **values: Any) -> HTMLResponse:
        path = self.request.scope["path"]
        return HTMLResponse(render(template, caller=self.caller, path=path, **values), status)

    def follow(self, key: Hashable, read: Read, seconds: float) -> Response:
        async def admit() -> None:
            if (await self.site.visitors.identify(self.request)).role is not self.caller.role:
                raise RefusalError(Why.UNAUTHENTICATED, "signed out")

        return self.site.feeds.follow(key, read, seconds, admit)


def _checked(fields: dict[str, str], shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.convert(fields, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"the request is malformed: {error}") from None
