"""Errors as pages, or as JSON for our scripts. Never as tracebacks."""

from typing import NamedTuple

import structlog
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response

from lost_cities.matches.identities import ANONYMOUS, Caller
from lost_cities.matches.refusal import Why, as_refusal
from lost_cities.web.rendering import render, sentence

log = structlog.get_logger()

_STATUS = {
    Why.MALFORMED: 400,
    Why.UNAUTHENTICATED: 401,
    Why.FORBIDDEN: 403,
    Why.NOT_FOUND: 404,
    Why.OVER_LIMIT: 429,
    Why.UNAVAILABLE: 503,
}  # any other reason is a conflict with the game as it stands


class Problem(NamedTuple):
    status: int
    message: str

    @classmethod
    def of(cls, error: Exception) -> "Problem":
        match error:
            case HTTPException(status_code=404):
                return cls(404, "There is no page at this address.")
            case HTTPException():
                return cls(error.status_code, sentence(error.detail))
            case ClientDisconnect():
                return cls(400, "The request was cut short.")
        if refusal := as_refusal(error):
            return cls(_STATUS.get(refusal.why, 409), sentence(str(refusal)))
        log.error("a page failed", exc_info=error)
        return cls(500, "Something went wrong on our side. The server's log has the cause.")

    def response(self, headers: Headers, caller: Caller = ANONYMOUS, back: str = "/") -> Response:
        """`back` is where to go after signing in."""
        challenge = {"www-authenticate": "Bearer"} if self.status == 401 else None
        if headers.get("accept") == "application/json":
            return JSONResponse({"error": self.message}, self.status, challenge)
        template = "sign_in.html" if challenge else "error.html"
        page = render(template, caller=caller, path="", problem=self, back=back)
        return HTMLResponse(page, self.status, challenge)

    def as_text(self) -> Response:
        return PlainTextResponse(self.message, self.status)
