import math
import random

import pytest

from lost_cities_engine import Rules
from lost_cities_engine.arena.sequential import SequentialTest, Verdict, margin_to_test
from lost_cities_engine.game.result import Reason, Result


def run(sample, pairs, tolerance=0.0):
    test = SequentialTest(0.05, tolerance)
    while test.pairs < pairs and not test.finished:
        test.add(sample())
    return test


@pytest.mark.parametrize(
    ("margin", "verdict"), [(7.1, Verdict.BETTER), (-7.1, Verdict.WORSE), (0, Verdict.UNDECIDED)]
)
def test_all_wins_all_losses_and_all_ties_end_with_the_right_verdict(margin, verdict):
    test = run(lambda: margin, 1000, tolerance=1)
    assert test.finished
    assert test.verdict is verdict
    assert math.isfinite(test.error)


@pytest.mark.parametrize(
    "sample",
    [
        lambda rng: rng.gauss(0, 20),
        lambda rng: rng.gauss(0, 20) * (rng.random() < 0.05),
        lambda rng: rng.gauss(0, 20) + rng.choices([-160, 0, 160], [1, 48, 1])[0],
        lambda rng: rng.gammavariate(4, 10) - 40,
    ],
    ids=["normal", "bots that seldom differ", "both forfeit at times", "skewed"],
)
def test_equal_bots_get_a_false_verdict_within_alpha_despite_peeking(sample):
    rng = random.Random(0)
    verdicts = [run(lambda: sample(rng), 600).verdict for _ in range(400)]
    assert sum(verdict is not Verdict.UNDECIDED for verdict in verdicts) <= 0.05 * 400


def test_a_real_gap_is_found_at_about_twice_the_cost_of_knowing_it():
    rng = random.Random(0)
    tests = [run(lambda: rng.gauss(2, 10), 5000) for _ in range(100)]
    assert {test.verdict for test in tests} == {Verdict.BETTER}
    assert sum(test.pairs for test in tests) / 100 < 300


def test_forfeiting_never_pays():
    leading = Result(1, Reason.CRASHED, (80, 0))
    trailing = Result(1, Reason.TIMEOUT, (0, 80))
    assert margin_to_test(Rules(), leading, 0, None) == -316
    assert margin_to_test(Rules(), trailing, 0, None) == -396
    assert margin_to_test(Rules(), trailing, 1, None) == 396


def test_luck_is_taken_from_the_seat_that_had_it():
    result = Result(0, Reason.COMPLETED, (30, 10))
    assert [margin_to_test(Rules(), result, seat, 15.0) for seat in (0, 1)] == [5, -5]
