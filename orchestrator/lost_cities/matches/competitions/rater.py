"""Refits the ladder's ratings as games come in, and stores them for any server to show."""

import asyncio
import time
from collections import defaultdict

import msgspec

from lost_cities.matches.competitions.desk import Desk
from lost_cities.store.books import Writes
from lost_cities.store.ladder import Fitted, Point, Rated, Terms
from lost_cities.store.model import Seat
from lost_cities.store.tallies import decode_totals
from lost_cities_engine.arena.statistics import Z
from lost_cities_engine.arena.totals import Totals

ANCHOR_RATING = 1500.0
_POLL_SECONDS = 1
_REST_RATIO = 5  # bounds the share of a core that fitting takes
# A version's history gets a point when its games have grown this much, or this long has passed.
_CHART_GROWTH = 1.1
_CHART_SECONDS = 3600

_Player = tuple[str, str]  # a name and a version
_decode_pair = msgspec.json.Decoder(tuple[_Player, _Player]).decode


class Rater:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._store = desk, desk.ladder
        self._done: tuple[str, Seat, int] | None = None

    async def run(self) -> None:
        rest: float = _POLL_SECONDS
        took = 0.0
        while True:
            started = time.monotonic()
            if (terms := await self._store.terms()) and await self._desk.books.claim(
                "ratings", 3 * rest
            ):
                await self._refit(terms)
            # By the quicker of two fits, since the first waits for a process to import SciPy.
            before, took = took, time.monotonic() - started
            rest = max(_POLL_SECONDS, _REST_RATIO * min(before, took))
            await asyncio.sleep(min(rest, 60))

    async def _refit(self, terms: Terms) -> None:
        desk, group = self._desk, terms.group
        counted = await self._store.counted(group)
        if not counted or self._done == (group, terms.anchor, counted):
            return
        before, tallies = await self._store.fitted(group), await desk.tallies.encoded(group)
        fitted, points = await desk.backroom.do(rate, tallies, terms.anchor, before)

        async def change(writes: Writes) -> bool:
            if unchanged := await self._store.fitted(group) == before:
                self._store.save_fit(writes, group, fitted, points)
            return unchanged

        if await desk.books.revise(change):
            self._done = group, terms.anchor, counted


def rate(
    tallies: dict[bytes, bytes], anchor: Seat, before: Fitted
) -> tuple[Fitted, list[tuple[str, Point]]]:
    """The ratings, and the points to add to players' histories."""
    from lost_cities_engine.arena.ratings import fit_ratings  # SciPy stays out of the server

    numbers = {(anchor.name, anchor.version): 0}
    results, parts = [], defaultdict(list)
    for key in sorted(tallies):
        first, second = (numbers.setdefault(player, len(numbers)) for player in _decode_pair(key))
        totals = decode_totals(tallies[key])
        results.append((first, second, totals.points, totals.games))
        parts[first].append(totals)
        parts[second].append(totals.flipped())
    ratings, errors = (column.tolist() for column in fit_ratings(len(numbers), results))
    charted = {(p.name, p.version): (p.charted_games, p.charted_at) for p in before.players}
    players, points, now = [], [], time.time()
    for (name, version), number in numbers.items():
        totals = Totals.sum(parts[number])
        rating, error, games = ANCHOR_RATING + ratings[number], errors[number], totals.games
        if not games:
            continue
        had, at = charted.get((name, version), (0, 0.0))
        if games > had and (games >= had * _CHART_GROWTH or now - at >= _CHART_SECONDS):
            had, at = games, now
            points.append((name, Point(now, version, rating, Z * error, games)))
        record = games, totals.points, totals.forfeits
        players.append(Rated(name, version, rating, error, *record, had, at))
    players.sort(key=lambda player: Z * player.standard_error - player.rating)
    return Fitted(sum(row[3] for row in results), anchor, players), points
