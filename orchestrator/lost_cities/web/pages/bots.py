"""One player: its versions, its rating over time and its games."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from starlette.responses import Response

from lost_cities.matches import limits
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.store.ladder import Point
from lost_cities.store.model import Game
from lost_cities.web.charts import Axis, Chart, Points
from lost_cities.web.pages.ladder import rating_axis
from lost_cities.web.paging import PAGE, Paging
from lost_cities.web.site import Visit


class _Named(msgspec.Struct):
    name: str


class _Spell(NamedTuple):
    """One version's part of the rating chart."""

    version: str
    ratings: Points
    band: Points  # the outline of the interval


async def page(visit: Visit) -> Response:
    venue, name, paging = visit.venue, visit.query(_Named).name, visit.query(Paging)
    limits.check_label("a name", name)
    lineages = {lineage.name: lineage for lineage in await venue.built_ins.describe()}
    if built_in := lineages.get(name.partition("@")[0]):
        name = built_in.name
    total = await venue.games.played_count(name)
    if not (built_in or total or await venue.identities.store.exists(name)):
        raise RefusalError(Why.NOT_FOUND, f"there is no bot named {name!r}")
    stop = max(0, total - paging.start)
    count = min(PAGE, stop)
    ids = await venue.games.played(name, stop - count, count) if count else []
    games = await venue.games.load_ids(ids[::-1])
    presence = (await venue.presence.survey([name]))[name]
    board, history = await venue.office.ladder.board(), await venue.office.ladder.history(name)
    rungs = [rung for rung in board.ratings if rung.name == name]
    return visit.page(
        "bot.html",
        name=name,
        built_in=built_in,
        presence=presence,
        online=presence.online_until > venue.time.now,
        benched=next((entry for entry in board.benched if entry.name == name), None),
        rungs=rungs,
        axis=rating_axis(rungs),
        chart=_rating_chart(history),
        spells=_spells(history),
        games=[(game, _seat(game, name)) for game in games],
        paging=paging,
        total=total,
    )


def _seat(game: Game, name: str) -> int:
    assert game.seats is not None
    return int(game.seats[0].name != name)


def _spells(history: list[Point]) -> list[_Spell]:
    by_version = defaultdict(list)
    for point in history:
        by_version[point.version].append(point)
    spells = []
    for version, points in by_version.items():
        low, middle, high = ([(p.at, p.rating + n * p.error) for p in points] for n in (-1, 0, 1))
        spells.append(_Spell(version, middle, high + low[::-1]))
    return spells


def _rating_chart(history: list[Point]) -> Chart | None:
    if not history:
        return None
    first, last = history[0].at, max(history[-1].at, history[0].at + 60)
    form = "%H:%M:%S" if last - first < 600 else "%H:%M" if last - first < 86_400 else "%-d %b"
    moments = [first + (last - first) * part / 6 for part in (1, 3, 5)]
    across = Axis(
        first, last, [(at, f"{datetime.fromtimestamp(at, UTC):{form}}") for at in moments]
    )
    ends = [point.rating + side * point.error for point in history for side in (-1, 1)]
    return Chart(across, Axis.over(ends, least_span=100))
