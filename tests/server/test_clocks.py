import asyncio
import os
import signal

import pytest

from lost_cities.matches import dealing, rulings
from lost_cities.matches.refusal import RefusalError
from lost_cities.store.arena_time import TOLERANCE_MS
from lost_cities.store.model import Clock, Match, Seat
from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities_engine import Rules
from lost_cities_engine.game.result import Reason
from tests.support.servers import plain_move, redis_of, replica_of


def test_a_turn_spends_its_allowance_and_then_the_bank():
    players = (Seat("ann"), Seat("bob"))
    match = Match("m", players, 1, Rules(), Clock(move_ms=1000, bank_ms=5000), "operator")
    game = dealing.match_game(match, 0, players, now=0)

    def after(game, thought_ms, *actions):
        at = game.waiting_since + TOLERANCE_MS + thought_ms
        return rulings.move(game, game.state.current_player, game.state.version, actions, at, at)

    game = after(after(game, 700, 1), 800, 16)
    assert game.banks == (4500, 5000)
    game = after(game, 1000, 1, 16)
    assert (game.banks, game.time_left) == ((4500, 5000), 5500)
    assert after(game, 5500, 1, 16).banks == (0, 5000)
    with pytest.raises(RefusalError) as late:
        after(game, 5501, 1, 16)
    assert late.value.penalty.result.reason is Reason.TIMEOUT


async def test_a_silent_bot_loses_on_time_with_no_further_call(pair):
    _, ann, bob = await pair.start(move_seconds=0.1, bank_seconds=0.1)
    for stream in (bob, ann):
        result = (await stream.result()).result
        assert (result.winner, result.reason) == (1, pb.END_REASON_TIMEOUT)
        assert f"at move 1, {pair.names[0]}" in result.detail
        assert "0.2 s on its clock" in result.detail


async def test_disconnecting_does_not_stop_the_clock(pair):
    _, ann, bob = await pair.start(move_seconds=0.5, bank_seconds=0)
    await ann.turn()
    ann.call.cancel()
    assert (await bob.result()).result.reason == pb.END_REASON_TIMEOUT


async def test_absent_bots_forfeit_at_the_join_deadline(pair):
    ann = await pair.clients[0].stream()
    match = await pair.operator.match(*pair.names, 4, join_seconds=0.2)
    for over in await ann.play_out(4):
        assert (over.result.winner, over.result.reason) == (over.seat, pb.END_REASON_NO_SHOW)
        assert pair.names[1] in over.result.detail
    assert len(await pair.operator.finished(match)) == 4


async def test_when_neither_bot_comes_neither_scores(pair):
    (record,) = await pair.operator.finished(await pair.operator.match(*pair.names, join_seconds=0))
    assert (record.result.points(0), record.result.points(1)) == (0, 0)


async def test_a_move_that_races_its_deadline_gets_one_result_and_a_typed_answer(pair):
    match, ann, _ = await pair.start(games=40, move_seconds=0.2, bank_seconds=0)
    turns = [await ann.turn() for _ in range(20)]
    await asyncio.sleep(0.3)
    for turn in turns:
        await ann.send(plain_move(turn))
        await asyncio.sleep(0.025)
    receipts = {
        receipt.game_id: receipt for receipt in [await ann.next(ann.receipts) for _ in turns]
    }
    records = await pair.operator.finished(match)
    assert len(records) == 40
    for record in records[::2]:
        in_time = not receipts[record.game_id].refusal
        assert (len(record.actions), record.result.winner) == ((2, 0) if in_time else (0, 1))
        assert in_time or "on its clock" in receipts[record.game_id].message


@pytest.mark.parametrize("stalled", ["server", "redis", "replica"])
async def test_no_prompt_bot_times_out_in_a_stall(own_server, pair_on, tmp_path, stalled):
    with replica_of(own_server, tmp_path / "replica") as replica:
        pair = pair_on(own_server, replica)
        pids = {"server": own_server.pid, "replica": replica.pid}
        pid = pids.get(stalled) or redis_of(own_server).info()["process_id"]
        # Starting the replica held the clocks; a no-show proves that they are running again.
        probe = await pair.operator.match(*pair_on(own_server).names, join_seconds=0.1)
        await pair.operator.finished(probe)
        match, ann, bob = await pair.start(games=32, move_seconds=1, bank_seconds=0)
        await ann.send(plain_move(await ann.turn()))
        os.kill(pid, signal.SIGSTOP)
        asyncio.get_running_loop().call_later(2.5, os.kill, pid, signal.SIGCONT)
        await asyncio.gather(ann.play_out(32), bob.play_out(32))
        assert [r.result.detail for r in await pair.operator.finished(match)] == [""] * 32
