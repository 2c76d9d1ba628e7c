from itertools import combinations
from math import log, log10, sqrt

import numpy as np
import pytest

from lost_cities_engine.arena.ratings import fit_ratings


def season(truth, games, rng):
    return [
        (a, b, rng.binomial(games, 1 / (1 + 10 ** ((truth[b] - truth[a]) / 400))), games)
        for a, b in combinations(range(len(truth)), 2)
    ]


def test_two_players_match_the_closed_form():
    ratings, errors = fit_ratings(2, [(1, 0, 7500, 10_000)])
    assert list(ratings) == pytest.approx([0, 400 * log10(3)], abs=0.01)
    assert list(errors) == pytest.approx([0, 400 / log(10) / sqrt(10_000 * 3 / 16)], abs=0.01)


def test_errors_add_up_along_a_chain_from_the_anchor():
    players = 300  # more than one block of the covariance
    _, errors = fit_ratings(players, [(n, n + 1, 5e8, 1e9) for n in range(players - 1)])
    step = 400 / log(10) / sqrt(1e9 / 4)
    assert errors == pytest.approx(step * np.sqrt(np.arange(players)), rel=1e-3)


def test_the_order_and_grouping_of_games_do_not_matter():
    rng = np.random.default_rng(1)
    rows = season([0, 80, -150, 300], 40, rng)
    single = [(b, a, int(n >= won), 1) for a, b, won, games in rows for n in range(games)]
    shuffled = fit_ratings(4, rng.permutation(single))
    assert shuffled.ratings == pytest.approx(fit_ratings(4, rows).ratings, abs=0.01)


def test_intervals_cover_the_true_ratings():
    rng, truth = np.random.default_rng(2), np.array([0, 40, -120, 250, 10, 500])
    fits = [fit_ratings(6, season(truth, 60, rng)) for _ in range(150)]
    covered = [abs(ratings - truth)[1:] <= 1.96 * errors[1:] for ratings, errors in fits]
    assert 0.92 < np.mean(covered) < 0.98


@pytest.mark.parametrize(("points", "sign"), [(1000, 1), (0, -1), (500, 0)])
def test_all_wins_losses_or_ties_and_strangers_stay_finite(points, sign):
    ratings, errors = fit_ratings(4, [(1, 0, points, 1000), (2, 3, 1, 2)])
    assert np.isfinite([ratings, errors]).all()
    assert np.sign(ratings[1]) == sign
    assert errors[2] > 500  # nothing links it to the anchor
