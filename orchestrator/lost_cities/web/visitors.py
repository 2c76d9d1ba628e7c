"""Who is at the browser: the holder of a token, or a guest with an identity of its own."""

import secrets

from starlette.requests import Request
from starlette.responses import Response

from lost_cities.matches.identities import Caller, guest, hash_token
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.matches.venue import Venue
from lost_cities.settings import Settings, is_loopback
from lost_cities.store.passes import PASS_SECONDS, PassStore

_GUEST, _PASS = "lost_cities_guest", "lost_cities_pass"


class Visitors:
    """A browser sends its cookies to every port of a host, so no cookie holds a token."""

    def __init__(self, settings: Settings, venue: Venue) -> None:
        self._venue, self._passes = venue, PassStore(venue.redis)
        exposed = settings.allow_anonymous is None and not is_loopback(settings.web)
        self.admits_guests = venue.identities.allow_anonymous and not exposed

    async def identify(self, request: Request) -> Caller:
        identities = self._venue.identities
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return await identities.authenticate(token)
        held = request.cookies.get(_PASS)
        if held and (token_hash := await self._passes.token_hash(hash_token(held))):
            return await identities.holder(token_hash)
        if not self.admits_guests:
            raise RefusalError(Why.UNAUTHENTICATED, "this server needs a token")
        request.state.guest = request.cookies.get(_GUEST) or secrets.token_urlsafe()
        return guest(request.state.guest)

    def remember_guest(self, request: Request, response: Response) -> None:
        """Only playing needs a cookie, so spectators are given none."""
        if secret := getattr(request.state, "guest", None):
            set_cookie(request, response, _GUEST, secret)

    async def sign_in(self, request: Request, response: Response, token: str) -> None:
        self._venue.quotas.spend(await self._venue.identities.authenticate(token))
        new_pass = secrets.token_urlsafe()
        await self._passes.add(hash_token(new_pass), hash_token(token))
        set_cookie(request, response, _PASS, new_pass)

    async def sign_out(self, request: Request, response: Response) -> None:
        if held := request.cookies.get(_PASS):
            await self._passes.remove(hash_token(held))
            response.delete_cookie(_PASS)


def set_cookie(request: Request, response: Response, name: str, value: str) -> None:
    """For the answer to a form, whose Origin tells of TLS even where a proxy ends it."""
    secure = request.headers.get("origin", request.scope["scheme"]).startswith("https")
    response.set_cookie(name, value, PASS_SECONDS, secure=secure, httponly=True, samesite="lax")
