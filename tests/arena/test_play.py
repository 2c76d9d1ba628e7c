import asyncio
import sys
import threading
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given

from lost_cities import Noted, Phase, Record, Rules
from lost_cities.sdk.python_bot import PythonPlayer
from lost_cities_engine.agents.bot import UnsupportedRulesError
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.arena.play import play_games
from lost_cities_engine.game.result import Reason
from tests.support.rule_sets import rule_sets, seeds

CLASSIC = Rules()


def lowest(view):
    return view.legal_actions()[0]


def play(bot, games=4, seed=1, rules=CLASSIC, **options):
    players = PythonPlayer(bot, "mine"), built_in("random", 0)
    return list(play_games(*players, rules, games, seed=seed, **options))


def moves(games):
    return [game.state.to_bytes() for game in games]


@given(rule_sets, seeds)
def test_every_record_replays_to_its_score(rules, seed):
    for game in play(lowest, 3, seed, rules):
        assert not game.result.forfeited
        Record.from_json(game.record().to_json()).verify()


def test_starts_alternate_and_pairs_share_a_deal():
    games = play(lowest, 41)
    assert [game.number for game in games] == list(range(41))
    assert [game.players.index("mine") for game in games] == [n % 2 for n in range(41)]
    orders = [game.state.order for game in games]
    assert orders[:40:2] == orders[1::2]
    assert len(set(orders)) == 21
    assert len({game.state.order for game in play(lowest, 41, paired=False)}) == 41


def test_a_seed_repeats_a_match():
    assert moves(play(lowest, 40)) == moves(play(lowest, 40)) != moves(play(lowest, 40, seed=2))


def test_a_class_gets_one_instance_and_one_seat_per_game():
    seen = []

    class Bot:
        def __init__(self):
            self.views = []
            seen.append(self.views)

        def __call__(self, view):
            self.views.append((view.seat, view.version))
            return lowest(view)

    play(Bot, 6)
    assert sorted(views[0] for views in seen) == [(0, 0)] * 3 + [(1, 2)] * 3
    assert all(views == sorted(set(views)) for views in seen)


def test_agents_decide_in_batches():
    agent, sizes = built_in("heuristic"), []
    decide = agent.decide
    agent.decide = lambda views: sizes.append(len(views)) or decide(views)
    list(play_games(agent, built_in("random", 0), CLASSIC, 256, seed=0))
    assert max(sizes) == 256


def test_async_noted_and_numpy_answers_play_the_same_games():
    async def bot(view):
        await asyncio.sleep(0)
        return Noted(np.int64(lowest(view)), f"v{view.version} \ud800")

    games = play(bot)
    assert moves(games) == moves(play(lowest))
    assert Record.from_json(games[1].record().to_json()).notes[2] == "v2 ?"


def test_async_games_wait_together():
    both = asyncio.Barrier(2)

    async def bot(view):
        if view.version in (2, 4):  # seat 1's first turn comes with seat 0's second
            await both.wait()
        return lowest(view)

    assert not any(game.result.forfeited for game in play(bot, 2))


def test_two_pile_cycling_bots_finish():
    player = PythonPlayer(lambda view: view.legal_actions()[-1 if view.phase == Phase.DRAW else 1])
    games = list(play_games(player, player, CLASSIC, 10, seed=0))
    assert all(game.state.terminal for game in games)
    assert max(game.state.turn_count for game in games) > 120


def test_rules_that_a_player_does_not_cover_are_refused():
    with pytest.raises(UnsupportedRulesError):
        next(play_games(built_in("random"), built_in("deep-cfr"), Rules(n_ranks=4), 2))


async def raises_later(view):
    raise KeyError("later")


async def exits_later(view):
    sys.exit(3)


def recurses(view):
    return recurses(view)


@pytest.mark.parametrize(
    ("fault", "reason", "cause"),
    [
        (lambda view: 1 / 0, Reason.CRASHED, "ZeroDivisionError: division by zero (test_play.py:"),
        (lambda view: sys.exit(), Reason.CRASHED, "raised SystemExit"),
        (recurses, Reason.CRASHED, "raised RecursionError"),
        (raises_later, Reason.CRASHED, "raised KeyError: 'later' (test_play.py:"),
        (exits_later, Reason.CRASHED, "raised SystemExit: 3"),
        (lambda view: 99, Reason.ILLEGAL_MOVES, "action 99 is not legal here; the legal ones"),
        (lambda view: Noted(-1, "x"), Reason.ILLEGAL_MOVES, "action -1 is not legal"),
        (lambda view: None, Reason.ILLEGAL_MOVES, "answered None"),
        (lambda view: True, Reason.ILLEGAL_MOVES, "answered True"),
        (lambda view: "1", Reason.ILLEGAL_MOVES, "answered '1'"),
        (lambda view: view.actions()[0], Reason.ILLEGAL_MOVES, "return its .id"),
        (lambda view: Noted(1, 2), Reason.ILLEGAL_MOVES, "gave 2 as a note"),
    ],
)
def test_a_fault_forfeits_one_game_and_says_why(fault, reason, cause):
    games = play(lambda view: fault(view) if view.version == 6 else lowest(view))
    assert [game.result.reason for game in games] == [Reason.COMPLETED, reason] * 2
    result = games[3].result
    assert result.winner == 0
    assert result.detail.startswith("game 4, move 7: mine ")
    assert cause in result.detail
    games[3].record().verify()


def test_a_constructor_that_raises_forfeits():
    class Bot:
        def __init__(self):
            raise OSError("no model")

    assert all("raised OSError: no model" in game.result.detail for game in play(Bot))


@pytest.fixture
def release():
    event = threading.Event()
    yield event
    event.set()


def blocks(release):
    release.wait()


def spins(release):
    while not release.is_set():
        pass


def will_not_stop(release):
    while not release.is_set():
        with suppress(BaseException):
            release.wait(0.01)


async def waits(release):
    await asyncio.Event().wait()


async def blocks_its_loop(release):
    release.wait()


@pytest.mark.parametrize("hang", [blocks, spins, will_not_stop, waits, blocks_its_loop])
def test_a_hang_forfeits_one_game_and_the_match_goes_on(hang, release):
    once = [hang]

    async def later(view):
        return lowest(view)

    def bot(view):
        if view.version == 6 and once:
            return once.pop()(release)
        return later(view) if asyncio.iscoroutinefunction(hang) else lowest(view)

    games = play(bot, move_time=1.0, at_once=1)
    assert [game.result.forfeited for game in games] == [False, True, False, False]
    assert games[1].result.reason is Reason.TIMEOUT
    assert games[1].result.detail.startswith("game 2, move 7: mine did not answer within 1 s")
    assert asyncio.iscoroutinefunction(hang) or "(test_play.py:" in games[1].result.detail


def test_with_no_time_limit_bots_run_on_the_calling_thread():
    threads = set()
    play(lambda view: threads.add(threading.current_thread()) or lowest(view), move_time=None)
    assert threads == {threading.current_thread()}
