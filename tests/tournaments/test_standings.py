import random
import statistics

import pytest
from scipy import stats

from lost_cities_engine.arena.pairings import BYE
from lost_cities_engine.arena.plan import Format, Plan
from lost_cities_engine.arena.standings import Meeting, crosstable, standings
from lost_cities_engine.arena.totals import Totals, raw_margin
from lost_cities_engine.game.result import Reason, Result

GAVE_UP, GIVEN, ABSENT = "gave up", "given", "both absent"


def game(margin):
    forfeits = {GAVE_UP: 1, GIVEN: 0, ABSENT: None}
    if margin in forfeits:
        return Totals.of_game(Result(forfeits[margin], Reason.NO_SHOW, (500, -500)), 0)
    winner = None if margin == 0 else int(margin < 0)
    return Totals.of_game(Result(winner, Reason.COMPLETED, (margin, 0)), 0)


def met(first, second, *margins, round=1):
    return Meeting(round, first, second, Totals.sum(map(game, margins)))


def plan(names="abc", format=Format.ROUND_ROBIN):
    return Plan("t", format, 2, tuple(names))


def ranks(table):
    return {row.name: row.rank for row in table}


def test_a_row_adds_up_both_sides_and_keeps_forfeits_out_of_margins():
    a, b = standings(plan("ab"), [met(0, 1, 10, 30, 0, -4, GIVEN, GIVEN, GAVE_UP, ABSENT)])
    assert (a.name, a.games, a.wins, a.ties, a.losses, a.points) == ("a", 8, 4, 1, 3, 4.5)
    assert (b.name, b.games, b.wins, b.ties, b.losses, b.points) == ("b", 8, 2, 1, 5, 2.5)
    assert (a.forfeits, a.opponent_forfeits, b.forfeits, b.opponent_forfeits) == (2, 3, 3, 2)
    assert (a.mean_margin, b.mean_margin) == (9, -9)
    assert a.margin_error == pytest.approx(stats.t.ppf(0.975, 3) * stats.sem([10, 30, 0, -4]), 1e-3)


def test_the_interval_of_a_score_is_wilsons():
    a, b = standings(plan("ab"), [met(0, 1, *[1] * 14, *[-1] * 6)])
    assert (a.score_low, a.score_high) == pytest.approx(
        stats.binomtest(14, 20).proportion_ci(method="wilson")
    )
    assert b.score_high == pytest.approx(1 - a.score_low)


def test_margin_intervals_cover_the_truth_against_a_mixed_field():
    rng, edges = random.Random(1), (-100, 0, 130)
    trials = [
        raw_margin([met(0, 1, *(round(rng.gauss(e, 45)) for _ in range(6))).totals for e in edges])
        for _ in range(1000)
    ]
    assert 0.93 < statistics.mean(abs(mean - 10) <= error for mean, error in trials) < 0.97


def test_ties_are_broken_head_to_head_then_by_forfeits_then_by_margin():
    beat_a = [met(0, 1, -1, -1), met(0, 2, 90, 90), met(1, 2, 1, -1), met(1, 3, 1, -1)]
    assert ranks(standings(plan("abcd"), [*beat_a, met(0, 3, 90, 90)]))["b"] == 1
    assert ranks(standings(plan("ab"), [met(0, 1, 50, GAVE_UP)])) == {"b": 1, "a": 2}
    assert ranks(standings(plan("ab"), [met(0, 1, 5, -6)])) == {"b": 1, "a": 2}
    assert ranks(standings(plan("ab"), [met(0, 1, 5, -5)])) == {"a": 1, "b": 1}


@pytest.mark.parametrize("format", [Format.ROUND_ROBIN, Format.SWISS])
def test_forfeiting_a_game_never_ranks_higher_than_playing_it_out(format):
    rng, pairs = random.Random(2), [(0, 1), (2, 3), (0, 2), (1, 3), (0, 3), (1, 2)]
    for _ in range(600):
        margins = [rng.choices([-200, -3, 0, 3, 200, GAVE_UP, GIVEN], k=2) for _ in pairs]

        def rank_of_a(first_game, margins=margins):
            margins[0][0] = first_game
            meetings = [met(*pair, *margins[n], round=n // 2) for n, pair in enumerate(pairs)]
            return ranks(standings(plan("abcd", format), meetings))["a"]

        assert rank_of_a(GAVE_UP) >= rank_of_a(-1000)


def test_games_against_the_withdrawn_stop_counting_for_the_others():
    meetings = [met(0, 1, 9, -1), met(1, 2, 50, 50)]
    a, b, c = standings(plan(), meetings, withdrawn=[2])
    assert (a.name, a.games, b.games, c.games, c.withdrawn) == ("a", 2, 2, 2, True)
    assert {(cell.name, cell.opponent, cell.points) for cell in crosstable(plan(), meetings)} == {
        ("a", "b", 1),
        ("b", "a", 1),
        ("b", "c", 2),
        ("c", "b", 0),
    }


def test_a_swiss_scores_whole_pairings_byes_and_walkovers():
    meetings = [
        met(0, 1, 1),
        met(1, 0, 0),  # the replay of a void game
        met(2, 3, ABSENT, ABSENT),
        met(4, BYE),
        met(0, 4, 1, round=2),  # still under way
        met(1, 2, -1, round=2),
        met(3, BYE, round=2),
    ]
    table = standings(plan("abcde", Format.SWISS), meetings, withdrawn=[2])
    assert {row.name: (row.points, row.byes, row.buchholz) for row in table} == {
        "a": (1, 0, 1),
        "b": (1, 0, 1),
        "c": (0, 0, 1),
        "d": (1, 1, 1),
        "e": (1, 1, 1),
    }
