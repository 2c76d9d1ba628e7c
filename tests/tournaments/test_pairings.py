import random
from collections import Counter

import pytest

from lost_cities_engine.arena.pairings import BYE, fixed_pairs, ladder_round, swiss_round
from lost_cities_engine.arena.plan import Format, Plan


def test_round_robins_and_gauntlets():
    assert fixed_pairs(Plan("t", Format.ROUND_ROBIN, 2, tuple("abc"))) == [(0, 1), (0, 2), (1, 2)]
    assert fixed_pairs(Plan("t", Format.GAUNTLET, 2, tuple("abc"))) == [(0, 1), (0, 2)]
    two = Plan("t", Format.GAUNTLET, 2, tuple("abcd"), challengers=("b", "d"))
    assert fixed_pairs(two) == [(0, 1), (0, 3), (1, 2), (2, 3)]
    assert two.pairing_count == 4


def can_be_paired(field, met):
    """By brute force: whether a round with no repeat exists."""
    if not field:
        return True
    first, *rest = field
    return any(
        frozenset((first, other)) not in met and can_be_paired([x for x in rest if x != other], met)
        for other in rest
    )


def play_swiss(size, rounds, seed, leaving=0.0):
    """Yield each round's field, with BYE if it is odd, its pairs, and the pairs before it."""
    rng, points, earlier = random.Random(seed), dict.fromkeys(range(size), 0.0), []
    for left in range(rounds, 0, -1):
        pairs = swiss_round(points, earlier, left, f"{seed} {left}")
        yield [*points, *[BYE] * (len(points) % 2)], pairs, set(map(frozenset, earlier))
        earlier += pairs
        for pair in pairs:
            points[max(pair) if BYE in pair else rng.choice(pair)] += 1
        if len(points) > 2 and rng.random() < leaving:
            del points[rng.choice(list(points))]


@pytest.mark.parametrize("size", range(3, 32))
def test_no_avoidable_second_bye_or_rematch_with_withdrawals(size):
    for field, pairs, met in play_swiss(size, min(size - 1, 7), seed=size, leaving=0.5):
        assert sorted(entrant for pair in pairs for entrant in pair) == sorted(field)
        if met & set(map(frozenset, pairs)):
            assert not can_be_paired(field, met)


@pytest.mark.parametrize("size", range(3, 11))
def test_a_long_swiss_is_never_paired_into_a_dead_end(size):
    for seed in range(8):
        for _, pairs, met in play_swiss(size, size - 1 + size % 2, seed):
            assert not met & set(map(frozenset, pairs))


def test_equals_meet_and_the_last_sits_out():
    points = {0: 2, 1: 1, 2: 2, 3: 0, 4: 1}
    assert set(map(frozenset, swiss_round(points, [], 3, "s"))) == {
        frozenset(pair) for pair in ((0, 2), (1, 4), (3, BYE))
    }


def test_a_hopeless_or_unknown_bot_gets_no_more_of_the_ladder_than_others():
    rng = random.Random(3)
    ratings = [(-2000, 900), *((1300 + 100 * n, 20) for n in range(8))]
    pairs = [pair for _ in range(900) for pair in ladder_round(ratings, rng)]
    shares = Counter(player for pair in pairs for player in pair)
    assert all(760 < share < 840 for share in shares.values())
    meetings = Counter(map(frozenset, pairs))
    assert meetings[frozenset((7, 8))] > 3 * meetings[frozenset((2, 8))] > 0
