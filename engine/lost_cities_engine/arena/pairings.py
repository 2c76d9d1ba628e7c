"""Who plays whom. Entrants are numbered by their place in the plan."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

from lost_cities_engine.arena.plan import Format, Plan

Pair = tuple[int, int]
BYE = -1  # the opponent of an entrant that sits a round out

# Each cost outweighs any sum of those below it.
_SECOND_BYE = 10**18
_REMATCH = 10**15
_POINTS_APART = 10**6
_JITTER = 10**3
_LOOKAHEAD_TRIES = 200
_LOOKAHEAD_FIELD = 32
_LADDER_MIXING = 200  # Elo


def fixed_pairs(plan: Plan) -> list[Pair]:
    """All the pairings of a round robin or a gauntlet."""
    pairs = combinations(range(len(plan.entrants)), 2)
    if plan.format is Format.ROUND_ROBIN:
        return list(pairs)
    challenges = [name in plan.challenging for name in plan.entrants]
    return [(a, b) for a, b in pairs if challenges[a] != challenges[b]]


def swiss_round(
    points: Mapping[int, float], earlier: Sequence[Pair], rounds_left: int, seed: str
) -> list[Pair]:
    """Pair those in `points` with their nearest, short of a second bye or a rematch.

    `earlier` has every pair so far, byes among them, and `rounds_left` counts this round.
    A small field can be paired into a dead end, so there the later rounds are tried out too.
    """
    rng = random.Random(seed)
    field = dict(points)
    if len(field) % 2:
        field[BYE] = min(points.values()) - 1
    met = Counter(map(frozenset, earlier))
    nearest = _cheapest(field, met, rng)
    if rounds_left == 1 or len(field) > _LOOKAHEAD_FIELD:
        return nearest
    for attempt in range(_LOOKAHEAD_TRIES):
        blur = attempt // 10 / 4
        blurred = {entrant: rng.gauss(score, blur) for entrant, score in field.items()}
        pairs = _cheapest(blurred, met, rng) if blur else nearest
        if _can_go_on(list(field), met, pairs, rounds_left, rng):
            return pairs
    return nearest


def ladder_round(ratings: Sequence[tuple[float, float]], rng: random.Random) -> list[Pair]:
    """Pair neighbours, given each player's rating and its standard error.

    Close games say most. Ratings are drawn, not taken as they are, so that opponents vary and
    every player stays linked to the anchor. Nobody plays twice, however unsure its rating.
    """
    drawn = [rng.gauss(rating, error + _LADDER_MIXING) for rating, error in ratings]
    playing = rng.sample(range(len(drawn)), len(drawn) // 2 * 2)
    order = sorted(playing, key=drawn.__getitem__)
    return list(zip(order[::2], order[1::2], strict=True))


def _can_go_on(
    field: list[int],
    met: Counter[frozenset[int]],
    pairs: list[Pair],
    rounds: int,
    rng: random.Random,
) -> bool:
    """Whether a trial that starts with these pairs gets through the rounds with no repeat."""
    met = met.copy()
    for left in reversed(range(rounds)):
        if any(met[frozenset(pair)] for pair in pairs):
            return False
        met.update(map(frozenset, pairs))
        if left:
            pairs = _cheapest(dict.fromkeys(field, 0), met, rng)
    return True


def _cheapest(
    points: Mapping[int, float], met: Counter[frozenset[int]], rng: random.Random
) -> list[Pair]:
    import rustworkx

    def worth(a: int, b: int) -> int:
        repeat = met[frozenset((a, b))] * (_SECOND_BYE if BYE in (a, b) else _REMATCH)
        apart = round((2 * (points[a] - points[b])) ** 2) * _POINTS_APART
        return _SECOND_BYE * 10**6 - repeat - apart - rng.randrange(_JITTER)

    field = sorted(points)
    graph: rustworkx.PyGraph[int, int] = rustworkx.PyGraph()
    graph.add_nodes_from(field)
    nodes = combinations(range(len(field)), 2)
    graph.add_edges_from([(i, j, worth(field[i], field[j])) for i, j in nodes])
    matching = rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int)
    return sorted((field[max(pair)], field[min(pair)]) for pair in matching)
