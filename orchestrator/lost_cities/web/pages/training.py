"""Trained policies for anyone, and jobs for the operator, as over gRPC."""

from collections.abc import Sequence
from typing import NamedTuple

from starlette.responses import Response

from lost_cities.matches.identities import Role
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.matches.venue import Venue
from lost_cities.web.charts import Axis, Chart, Points
from lost_cities.web.rendering import render
from lost_cities.web.site import Visit
from lost_cities_engine.deep_cfr.report import PANELS, Report


class _Panel(NamedTuple):
    title: str
    chart: Chart
    series: dict[str, Points]


async def index(visit: Visit) -> Response:
    lineages = [one for one in await visit.venue.built_ins.describe() if one.versions]
    jobs = await _jobs(visit.venue) if visit.caller.role is Role.OPERATOR else None
    return visit.page("training.html", lineages=lineages, live=jobs)


async def index_feed(visit: Visit) -> Response:
    _check_operator(visit)
    return visit.follow("jobs", lambda: _jobs(visit.venue), 2)


async def page(visit: Visit) -> Response:
    job_id = _job_id(visit)
    return visit.page("job.html", id=job_id, live=await _job(visit.venue, job_id))


async def feed(visit: Visit) -> Response:
    job_id = (await visit.venue.jobs.get(_job_id(visit))).id
    return visit.follow(("job", job_id), lambda: _job(visit.venue, job_id), 2)


def _check_operator(visit: Visit) -> None:
    visit.caller.require("seeing training jobs", Role.OPERATOR)


def _job_id(visit: Visit) -> int:
    _check_operator(visit)
    if not (visit.id.isdecimal() and len(visit.id) < 19):
        raise RefusalError(Why.NOT_FOUND, "there is no such job")
    return int(visit.id)


async def _jobs(venue: Venue) -> str:
    return render("parts/jobs.html", jobs=await venue.jobs.latest())


async def _job(venue: Venue, job_id: int) -> str:
    job, curve = await venue.jobs.get(job_id), await venue.jobs.curve(job_id)
    panels = [_panel(title, fields, curve) for title, fields in PANELS.items()]
    return render("parts/job.html", job=job, panels=list(filter(None, panels)))


def _panel(title: str, fields: Sequence[str], curve: list[Report]) -> _Panel | None:
    series: dict[str, Points] = {}
    for field in fields:
        points = [(report.games, getattr(report, field)) for report in curve]
        if known := [point for point in points if point[1] is not None]:
            series[field.replace("_", " ")] = known
    if not series:
        return None
    across = Axis.over([0, curve[-1].games], _briefly, least_span=5, rounded=False)
    up = Axis.over([value for points in series.values() for _, value in points], least_span=1)
    return _Panel(title, Chart(across, up), series)


def _briefly(count: float) -> str:
    return f"{count / 1e6:g}M" if count >= 1e6 else f"{count / 1e3:g}k" if count else "0"
