"""Trading a token for a browser's pass."""

import re

import msgspec
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from lost_cities.matches.refusal import RefusalError
from lost_cities.web.errors import Problem
from lost_cities.web.site import Visit

_is_our_path = re.compile(r"/(?![/\\])[!-~]*").fullmatch


class _Form(msgspec.Struct):
    token: str = ""
    back: str = "/"


async def page(visit: Visit) -> Response:
    return visit.page("sign_in.html", problem=None, back=visit.query(_Form).back)


async def enter(visit: Visit) -> Response:
    form = await visit.form(_Form)
    back = form.back if _is_our_path(form.back) else "/"
    response = RedirectResponse(back, 303)
    try:
        await visit.site.visitors.sign_in(visit.request, response, form.token.strip())
    except RefusalError as refusal:
        return Problem.of(refusal).response(visit.request.headers, back=back)
    return response


async def leave(visit: Visit) -> Response:
    response = RedirectResponse("/", 303)
    await visit.site.visitors.sign_out(visit.request, response)
    return response


def way_back(request: Request) -> str:
    if request.method != "GET":
        return "/"
    path: bytes = request.scope["raw_path"] + b"?" + request.scope["query_string"]
    return path.decode("latin-1").removesuffix("?")
