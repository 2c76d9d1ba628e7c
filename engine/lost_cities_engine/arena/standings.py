"""A tournament's table, from the totals of its pairings.

No tie-break rewards a forfeit. Margins leave forfeits out, so giving up a lost game would improve
one; they are therefore compared only between entrants that have forfeited equally often.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from math import inf
from typing import NamedTuple

import msgspec

from lost_cities_engine.arena.pairings import BYE
from lost_cities_engine.arena.plan import Format, Plan
from lost_cities_engine.arena.statistics import wilson_interval
from lost_cities_engine.arena.totals import Totals, adjusted_margin, raw_margin


class Meeting(NamedTuple):
    """Games of one round between two entrants, from the first's side. The second may be BYE."""

    round: int
    first: int
    second: int
    totals: Totals


class Standing(msgspec.Struct, kw_only=True):
    """An error is half of a 95% interval, and None means that there are too few games."""

    rank: int = 0  # shared by those that no tie-break separates
    name: str
    games: int
    wins: int
    ties: int
    losses: int
    points: float  # 1 a win and a half a tie; in a Swiss, the same for each pairing
    score: float | None  # the share of the games won, a tie being half
    score_low: float
    score_high: float
    mean_margin: float | None
    margin_error: float | None
    adjusted_margin: float | None
    adjusted_margin_error: float | None
    forfeits: int
    opponent_forfeits: int
    byes: int = 0
    buchholz: float | None = None  # in a Swiss, the sum of its opponents' points
    withdrawn: bool = False


class Cell(msgspec.Struct, frozen=True):
    """One entrant's games against another."""

    name: str
    opponent: str
    games: int
    points: float
    forfeits: int
    mean_margin: float | None
    adjusted_margin: float | None


def order_of_merit(format: Format) -> tuple[str, ...]:
    """What decides the ranks: the first, then each tie-break in turn."""
    swiss = ("pairing points", "Buchholz") if format is Format.SWISS else ()
    return (*swiss, "score", "head-to-head", "fewer forfeits", "mean margin")


def standings(
    plan: Plan, meetings: Sequence[Meeting], withdrawn: Collection[int] = ()
) -> list[Standing]:
    """Best first, and the withdrawn last.

    Outside a Swiss, games against a withdrawn entrant stop counting for the others, who would
    otherwise have faced different fields.
    """
    swiss = plan.format is Format.SWISS
    against = _by_opponent(plan, meetings)
    for entrant, results in enumerate(against):
        if not swiss and entrant not in withdrawn:
            against[entrant] = {o: totals for o, totals in results.items() if o not in withdrawn}
    rows = [_standing(name, list(against[n].values())) for n, name in enumerate(plan.entrants)]
    if swiss:
        _score_pairings(rows, meetings, plan.games_per_pairing, withdrawn)
    level: dict[tuple[float | Fraction, ...], list[int]] = defaultdict(list)
    for entrant, row in enumerate(rows):
        row.withdrawn = entrant in withdrawn
        pairings = (row.points, row.buchholz or 0) if swiss else ()
        score = _score(against[entrant].values())
        level[not row.withdrawn, *pairings, score].append(entrant)
    merit = {}
    for key, tied in level.items():
        for entrant in tied:
            row = rows[entrant]
            direct = _score(against[entrant][o] for o in tied if o in against[entrant])
            margin = -inf if row.mean_margin is None else row.mean_margin
            merit[entrant] = (*key, direct, -row.forfeits, margin)
    order = sorted(range(len(rows)), key=merit.__getitem__, reverse=True)
    first_with: dict[object, int] = {}
    for place, entrant in enumerate(order, 1):
        rows[entrant].rank = first_with.setdefault(merit[entrant], place)
    return [rows[entrant] for entrant in order]


def crosstable(plan: Plan, meetings: Sequence[Meeting]) -> list[Cell]:
    """Both sides of every pair that has a result."""
    return [
        Cell(
            name,
            plan.entrants[opponent],
            totals.games,
            totals.points,
            totals.forfeits,
            totals.margin / totals.played if totals.played else None,
            totals.adjusted_margin / totals.adjusted if totals.adjusted else None,
        )
        for name, results in zip(plan.entrants, _by_opponent(plan, meetings), strict=True)
        for opponent, totals in results.items()
    ]


def _by_opponent(plan: Plan, meetings: Iterable[Meeting]) -> list[dict[int, Totals]]:
    against: list[dict[int, Totals]] = [{} for _ in plan.entrants]
    for _, first, second, totals in meetings:
        if totals.games:
            if second in against[first]:
                totals = Totals.sum((against[first][second], totals))
            against[first][second], against[second][first] = totals, totals.flipped()
    return against


def _score(parts: Iterable[Totals]) -> Fraction:
    """Exact, so that equal scores tie. With no games it is even."""
    totals = Totals.sum(parts)
    return Fraction(totals.points) / totals.games if totals.games else Fraction(1, 2)


def _standing(name: str, by_opponent: list[Totals]) -> Standing:
    totals = Totals.sum(by_opponent)
    games, points = totals.games, totals.points
    low, high = wilson_interval(points / (games or 1), games)
    raw, adjusted = raw_margin(by_opponent), adjusted_margin(by_opponent)
    return Standing(
        name=name,
        games=games,
        wins=totals.wins,
        ties=totals.ties,
        losses=totals.losses,
        points=points,
        score=points / games if games else None,
        score_low=low,
        score_high=high,
        mean_margin=raw[0],
        margin_error=raw[1],
        adjusted_margin=adjusted[0],
        adjusted_margin_error=adjusted[1],
        forfeits=totals.forfeits,
        opponent_forfeits=totals.opponent_forfeits,
    )


def _score_pairings(
    rows: list[Standing], meetings: Sequence[Meeting], games: int, withdrawn: Collection[int]
) -> None:
    """A pairing scores once it is complete. A bye is a win, as is one cut short by a withdrawal."""
    parts: dict[tuple[int, int, int], list[Totals]] = defaultdict(list)
    for round, first, second, totals in meetings:
        parts[round, first, second].append(totals)
        parts[round, second, first].append(totals.flipped())
    points = [0.0] * len(rows)
    faced: list[list[int]] = [[] for _ in rows]
    for (_, entrant, opponent), results in parts.items():
        if entrant == BYE:
            continue
        totals = Totals.sum(results)
        if totals.games == games:
            lead = totals.wins - totals.opponent_wins
            points[entrant] += 1 if lead > 0 else 0.5 if lead == 0 and totals.points else 0
        elif opponent == BYE or (opponent in withdrawn and entrant not in withdrawn):
            points[entrant] += 1
        else:
            continue
        faced[entrant].append(opponent)
    for row, own, opponents in zip(rows, points, faced, strict=True):
        row.points, row.byes = own, opponents.count(BYE)
        row.buchholz = sum(own if opponent == BYE else points[opponent] for opponent in opponents)
