"""Turns away what other sites make a browser send, and gives every answer its safety headers."""

import ipaddress
from collections.abc import Iterable

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lost_cities.web.errors import Problem

HEALTH_PATH = "/healthz"

_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),  # no-referrer would blank our own forms' Origin
    (b"cross-origin-resource-policy", b"same-origin"),
]
_UNKNOWN_HOST = Problem(
    421,
    "This server does not answer to that host name. "
    "Its operator can add the name to LOST_CITIES_WEB_HOSTS.",
)
_CROSS_SITE = Problem(403, "That request came from another site, so nothing was done.")


class Guard:
    def __init__(self, app: ASGIApp, hosts: Iterable[str]) -> None:
        self._app, self._hosts = app, {"localhost", *map(_host_name, hosts)} - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Files are checked by their ETags; a page may hold a hand, so it is never stored.
        caching = b"no-cache" if scope["path"].startswith("/static/") else b"no-store"

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS, (b"cache-control", caching)]
            await send(message)

        headers, app = Headers(scope=scope), self._app
        if scope["path"] != HEALTH_PATH and not self._is_ours(headers.get("host", "")):
            app = _UNKNOWN_HOST.as_text()  # our own stylesheet would be refused too
        elif scope["method"] not in ("GET", "HEAD") and _is_cross_site(headers):
            app = _CROSS_SITE.response(headers)
        await app(scope, receive, send_guarded)

    def _is_ours(self, host: str) -> bool:
        """DNS rebinding needs a name that the attacker owns, so a bare address is always safe."""
        name = _host_name(host)
        try:
            return name in self._hosts or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


def _host_name(host: str) -> str:
    host = host.strip().lower()
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _is_cross_site(headers: Headers) -> bool:
    """Browsers send one of these headers with every POST. Another port is another site."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers["host"]
