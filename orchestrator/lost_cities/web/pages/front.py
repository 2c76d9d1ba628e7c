"""The front page: what is going on in the arena."""

from starlette.responses import Response

from lost_cities.matches.venue import Venue
from lost_cities.web.pages.ladder import rating_axis
from lost_cities.web.pages.play import opponents
from lost_cities.web.rendering import render
from lost_cities.web.site import Visit

_LIVE_GAMES, _TOURNAMENTS, _RUNGS = 6, 5, 8


async def page(visit: Visit) -> Response:
    agents = await opponents(visit.venue)
    return visit.page("front.html", live=await _happenings(visit.venue), agents=agents)


async def feed(visit: Visit) -> Response:
    return visit.follow("front", lambda: _happenings(visit.venue), 2)


async def _happenings(venue: Venue) -> str:
    live_count, games = await venue.games.some_live(_LIVE_GAMES)
    games.sort(key=lambda game: game.id)
    board = await venue.office.ladder.board()
    rungs = board.ratings[:_RUNGS]
    return render(
        "parts/happenings.html",
        live_count=live_count,
        live=[(game.id, game.seats, game.state.view(0)) for game in games],
        tournaments=await venue.office.reports.newest(0, _TOURNAMENTS),
        board=board,
        rungs=rungs,
        axis=rating_axis(rungs),
    )
