"""Tournaments: the list, each one's live standings, and its games."""

import msgspec
from starlette.responses import Response

from lost_cities.matches.competitions.reports import Report
from lost_cities.matches.venue import Venue
from lost_cities.web.paging import PAGE, Paging
from lost_cities.web.rendering import render
from lost_cities.web.site import Visit

_CROSSTABLE = 20
_LATEST_GAMES = 8


class _Display(msgspec.Struct):
    projector: bool = False


async def index(visit: Visit) -> Response:
    paging = visit.query(Paging)
    found = await visit.venue.office.reports.newest(paging.start, PAGE + 1)
    total = paging.start + len(found)
    return visit.page("tournaments.html", tournaments=found[:PAGE], paging=paging, total=total)


async def page(visit: Visit) -> Response:
    report = await visit.venue.office.reports.report(visit.id)
    return visit.page(
        "tournament.html",
        tournament=report.tournament,
        live=await _standings(visit.venue, report),
        projector=visit.query(_Display).projector,
    )


async def feed(visit: Visit) -> Response:
    venue = visit.venue
    tournament_id = (await venue.office.reports.summary(visit.id)).id

    async def read() -> str:
        return await _standings(venue, await venue.office.reports.report(tournament_id))

    return visit.follow(("tournament", tournament_id), read, 1)


async def games(visit: Visit) -> Response:
    reports, paging = visit.venue.office.reports, visit.query(Paging)
    return visit.page(
        "tournament_games.html",
        tournament=await reports.summary(visit.id),
        found=await reports.games(visit.id, paging.start, PAGE),
        paging=paging,
    )


async def _standings(venue: Venue, report: Report) -> str:
    leaders = report.standings[:_CROSSTABLE]
    return render(
        "parts/standings.html",
        report=report,
        entrants={entrant.name: entrant for entrant in report.entrants},
        leaders=leaders,
        cells={(cell.name, cell.opponent): cell for cell in report.crosstable},
        latest=await venue.office.reports.games(report.tournament.id, 0, _LATEST_GAMES),
    )
