"""The ladder's ratings."""

from collections.abc import Sequence

from starlette.responses import Response

from lost_cities.matches.competitions.ladder import Rung
from lost_cities.matches.venue import Venue
from lost_cities.web.charts import Axis
from lost_cities.web.rendering import render
from lost_cities.web.site import Visit

_RUNGS = 300


async def page(visit: Visit) -> Response:
    return visit.page("ladder.html", live=await _board(visit.venue))


async def feed(visit: Visit) -> Response:
    return visit.follow("ladder", lambda: _board(visit.venue), 2)


def rating_axis(rungs: Sequence[Rung]) -> Axis:
    ends = [rung.rating + side * rung.error for rung in rungs for side in (-1, 1)]
    return Axis.over(ends or [0], least_span=100, rounded=False)


async def _board(venue: Venue) -> str:
    board = await venue.office.ladder.board()
    rungs = board.ratings[:_RUNGS]
    return render("parts/board.html", board=board, rungs=rungs, axis=rating_axis(rungs))
