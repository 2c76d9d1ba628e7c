import time
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from google.protobuf.empty_pb2 import Empty

from lost_cities.matches.competitions import rater
from lost_cities.matches.competitions.bench import is_benched, note_game
from lost_cities.store.ladder import Form
from lost_cities.store.model import Outcome, Seat
from lost_cities.v1 import ladder_pb2 as pb
from lost_cities.v1.identities_pb2 import IdentityRef
from lost_cities.v1.matches_pb2 import ListRecordsRequest
from lost_cities.wire.messages import rules_to_wire
from lost_cities_engine import Rules
from lost_cities_engine.arena.ratings import fit_ratings
from lost_cities_engine.game.record import Record
from lost_cities_engine.game.result import Reason
from tests.support.servers import refused, replica_of
from tests.support.waiting import eventually

FAST = pb.StartLadderRequest(games_per_hour=36_000)


async def board_where(operator, condition):
    async def holds():
        board = await operator.ladder.GetLadder(Empty(), wait_for_ready=True)
        return condition(board) and board

    return await eventually(holds)


def games(board, name, version=""):
    return sum(r.games for r in board.ratings if (r.name, r.version) == (name, version))


async def test_ratings_are_a_fit_over_the_records_for_each_version(
    own_server, operate, run_bot, dial, tmp_path
):
    operator, token = operate(own_server), own_server.issue("bot")
    with replica_of(own_server, tmp_path / "replica") as replica:
        await operator.ladder.StartLadder(FAST)
        for version, plays in (("weak", "random"), ("strong", "heuristic")):
            run_bot(replica, token, plays, version=version)  # the second displaces the first
            await board_where(operator, lambda b, version=version: games(b, "bot", version) >= 24)
        await operator.ladder.StopLadder(Empty())
        records = {}

        async def settled():
            board = await operator.ladder.GetLadder(Empty())
            for name in {rating.name for rating in board.ratings}:
                async for line in dial(replica).matches.ListRecords(
                    ListRecordsRequest(player=name)
                ):
                    record = Record.from_json(line.json)
                    records[record.game_id] = record
            return board.games == len(records) and board

        board = await eventually(settled)
    rated = sorted(board.ratings, key=lambda rating: not rating.anchor)
    labels = [f"{rating.name}@{rating.version}".rstrip("@") for rating in rated]
    rows = [(*map(labels.index, r.players), r.result.points(0), 1) for r in records.values()]
    ratings, errors = fit_ratings(len(labels), rows)
    assert (labels[0], rated[0].rating, rated[0].error) == ("heuristic", 1500, 0)
    assert [rating.rating - 1500 for rating in rated] == pytest.approx(ratings, abs=0.1)
    assert [rating.error for rating in rated] == pytest.approx(1.96 * errors, abs=0.1)
    assert {rating.version for rating in rated if rating.name == "bot"} == {"weak", "strong"}
    history = (await operator.ladder.GetRatingHistory(IdentityRef(name="bot"))).points
    assert list(dict.fromkeys(point.version for point in history)) == ["weak", "strong"]

    again = await operator.ladder.StartLadder(pb.StartLadderRequest(anchor="random"))
    assert (again.running, again.games_per_hour) == (True, FAST.games_per_hour)
    moved = await board_where(operator, lambda board: board.anchor == "random")
    assert [(r.name, r.rating) for r in moved.ratings if r.anchor] == [("random", 1500)]
    six = pb.StartLadderRequest(config=rules_to_wire(Rules(n_colors=6)))
    assert (await operator.ladder.StartLadder(six)).games == 0
    with refused("NOT_FOUND"):
        await operator.ladder.StartLadder(pb.StartLadderRequest(anchor="bot"))


async def test_a_crashing_bot_is_benched_and_a_tournament_has_first_call(
    own_server, operate, run_bot
):
    operator = operate(own_server)
    crashing, entrant, _ = map(own_server.issue, ("crashing", "entrant", "absent"))
    await operator.start("entrant", "absent", clock={"join_seconds": 3600})
    run_bot(own_server, entrant)
    run_bot(own_server, crashing, lambda view: 1 / 0, version="1")
    await operator.ladder.StartLadder(FAST)
    benched = await board_where(operator, lambda b: b.benched and games(b, "crashing", "1"))
    assert "crashed" in benched.benched[0].reason
    later = await board_where(operator, lambda board: board.games > benched.games + 60)
    assert games(later, "crashing", "1") <= 24
    assert not games(later, "entrant")
    await operator.ladder.Unbench(IdentityRef(name="crashing"))
    await board_where(operator, lambda b: games(b, "crashing", "1") > games(later, "crashing", "1"))
    run_bot(own_server, crashing, version="2")
    mended = await board_where(operator, lambda board: games(board, "crashing", "2") > 10)
    assert not mended.benched


async def test_the_rater_rests_after_slow_fits_but_not_after_one_slow_start(monkeypatch):
    fits, rests, clock = [8, 0, 3, 2, 40, 50], [], SimpleNamespace(now=0)

    async def fit(*_):
        clock.now += fits.pop(0)

    async def rest(seconds):
        rests.append(seconds)
        if not fits:
            raise EOFError

    monkeypatch.setattr(rater, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(rater, "asyncio", SimpleNamespace(sleep=rest))
    monkeypatch.setattr(rater.Rater, "_refit", fit)
    with pytest.raises(EOFError):
        await rater.Rater(AsyncMock()).run()
    assert rests == [1, 1, 1, 10, 10, 60]


def after(form, reasons, winner=1):
    for reason in reasons:
        seats = Seat("bot", False, "1"), Seat("other")
        form = note_game(form, Outcome("g", "m", "ladder:", seats, winner, reason, (0, 0)), 0)
    return form


def test_only_frequent_faults_of_its_own_bench_a_bot_and_each_time_for_longer():
    rarely = [Reason.TIMEOUT, *[Reason.COMPLETED] * 9] * 10
    assert not is_benched(after(Form(), rarely + [Reason.RESIGNED, Reason.NO_SHOW] * 9), "1")
    assert not is_benched(after(Form(), [Reason.CRASHED] * 9, winner=0), "1")
    form = after(Form(), [Reason.CRASHED, Reason.COMPLETED] * 9)
    assert is_benched(form, "1")
    assert not is_benched(form, "2")
    assert form.benched_until == pytest.approx(time.time() + 600, abs=60)
    form.benched_until = 0
    form = after(form, [Reason.ILLEGAL_MOVES] * 5)
    assert form.benched_until == pytest.approx(time.time() + 1200, abs=60)
