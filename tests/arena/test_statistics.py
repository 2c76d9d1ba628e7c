import random

import numpy as np
import pytest
from scipy import stats

from lost_cities_engine import Rules
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.arena.play import play_games
from lost_cities_engine.arena.statistics import Tally, are_paired, t_quantile
from lost_cities_engine.game.result import Reason, Result


def summary_of(margins, paired):
    """A margin of None is a forfeit by the first player, who leads by 500."""
    tally = Tally(paired)
    for number, margin in enumerate(margins):
        seat = number % 2
        scores = (500 if margin is None else margin, 0)[:: 1 - 2 * seat]
        if margin is None:
            tally.add(Result(1 - seat, Reason.CRASHED, scores), seat)
        else:
            winner = None if margin == 0 else seat if margin > 0 else 1 - seat
            tally.add(Result(winner, Reason.COMPLETED, scores), seat, luck=3)
    return tally.summary()


def test_the_t_quantile_is_scipys():
    for degrees in [*range(1, 40), 1000]:
        assert t_quantile(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), abs=1e-3)


@pytest.mark.parametrize("paired", [False, True])
def test_the_interval_is_students_over_independent_deals(paired):
    margins = np.random.default_rng(0).integers(-90, 99, 60)
    deals = margins.reshape(-1, 2).mean(1) if paired else margins
    low, high = stats.ttest_1samp(deals, 0).confidence_interval()
    summary = summary_of(margins.tolist(), paired)
    assert summary.mean_margin == pytest.approx(margins.mean())
    assert summary.margin_error == pytest.approx((high - low) / 2, rel=1e-4)


def test_intervals_cover_when_both_games_of_a_pair_agree():
    rng, margin_misses, win_misses = random.Random(0), 0, 0
    for _ in range(600):
        summary = summary_of([m for _ in range(40) for m in [round(rng.gauss(0, 40))] * 2], True)
        margin_misses += abs(summary.mean_margin) > summary.margin_error
        win_misses += not summary.win_rate_interval[0] <= 0.5 <= summary.win_rate_interval[1]
    assert 10 < margin_misses < 45
    assert 10 < win_misses < 45


def test_forfeits_are_losses_and_stay_out_of_margins():
    summary = summary_of([10, None, 0, 20, None], True)
    assert (summary.wins, summary.ties, summary.losses, summary.win_rate) == (2, 1, 2, 0.5)
    assert (summary.forfeits, summary.opponent_forfeits) == (2, 0)
    assert (summary.mean_margin, summary.mean_score) == (10, 10)
    assert summary.adjusted_margin == pytest.approx((7 - 3 + 23) / 3)


def test_too_few_games_give_no_error_and_a_clean_sweep_no_certainty():
    assert summary_of([5, 9], True).margin_error is None
    assert summary_of([None] * 4, True).mean_margin is None
    wilson = stats.binomtest(10, 10).proportion_ci(method="wilson")
    assert summary_of([5] * 20, True).win_rate_interval == pytest.approx(tuple(wilson))


@pytest.mark.parametrize("paired", [False, True])
def test_records_show_whether_their_deals_were_paired(paired):
    players = built_in("heuristic"), built_in("random", 0)
    games = list(play_games(*players, Rules(), 11, seed=0, paired=paired))
    assert are_paired([game.record() for game in games]) == paired
