"""Tournaments on real servers, with every table checked against the records."""

import asyncio
import statistics
from collections import Counter

import msgspec
import pytest

from lost_cities.v1 import tournaments_pb2 as pb
from lost_cities.wire.messages import rules_to_wire
from lost_cities_engine import Rules
from lost_cities_engine.arena.luck import game_luck
from lost_cities_engine.policy.file import Metadata, PolicyFile, shipped
from tests.support.servers import assert_clean_log, redis_of, refused, replica_of, unique
from tests.support.waiting import eventually

BUILT_INS = ("heuristic", "discard-only", "random")
SMALL = rules_to_wire(Rules(n_colors=3, hand_size=4))  # quick, and no critic covers it


def names(record):
    return tuple(player.partition("@")[0] for player in record.players)


def check_against_records(report, records, critic=None):
    assert len({record.game_id for record in records}) == len(records)
    assert len(records) == report.tournament.finished == report.tournament.games
    assert len({record.order for record in records}) == len(records)
    starts = Counter(map(names, records))
    assert all(starts[second, first] == count for (first, second), count in starts.items())
    luck = {}
    for record in records:
        record.verify()
        if critic and not record.result.forfeited:
            luck[record.game_id] = game_luck(critic, record.replay(), 0)
    for row in report.standings:
        own = [(r, names(r).index(row.name)) for r in records if row.name in names(r)]
        played = [(r, seat) for r, seat in own if not r.result.forfeited]
        assert row.games == len(own)
        assert row.wins + row.ties / 2 == sum(r.result.points(seat) for r, seat in own)
        assert row.forfeits == sum(r.result.forfeited and r.result.winner != s for r, s in own)
        assert row.HasField("mean_margin") == bool(played)
        assert row.HasField("adjusted_margin") == bool(played and critic)
        if played:
            margins = [r.result.margin(seat) for r, seat in played]
            assert row.mean_margin == pytest.approx(statistics.mean(margins))
        if played and critic:
            own_luck = statistics.mean(luck[r.game_id] * (1 - 2 * seat) for r, seat in played)
            assert row.adjusted_margin == pytest.approx(row.mean_margin - own_luck, abs=1e-3)


async def test_a_round_robin_of_remote_bots_and_built_ins(server, operator, run_bot):
    bots = [unique("bot"), unique("bot")]
    for name in bots:
        run_bot(server, server.issue(name), version="v1")
    ref = await operator.start(*bots, "random", games=6)
    report = await operator.finished(ref)
    assert [row.games for row in report.standings] == [12] * 3
    assert report.standings[-1].name == "random"
    assert len(report.crosstable) == 6
    assert report.tournament.critic == shipped().digest
    check_against_records(report, await operator.records(ref), shipped().critic)


async def test_a_gauntlet_under_rules_with_no_critic_says_so(operator):
    ref = await operator.start(*BUILT_INS, format="gauntlet", games=4, config=SMALL)
    report = await operator.finished(ref)
    games = {row.name: row.games for row in report.standings}
    assert games == {"heuristic": 8, "discard-only": 4, "random": 4}
    assert "No critic covers" in report.tournament.luck_note
    check_against_records(report, await operator.records(ref))


async def test_hanging_crashing_and_absent_bots_leave_every_game_accounted_for(
    server, operator, run_bot
):
    async def hang(view):
        await asyncio.Event().wait()

    hangs, crashes, illegal, absent, absent_too = (unique("faulty") for _ in range(5))
    for name, bot in ((hangs, hang), (crashes, lambda view: 1 / 0), (illegal, lambda view: 999)):
        run_bot(server, server.issue(name), bot, max_games=16)
    server.issue(absent), server.issue(absent_too)
    clock = {"join_seconds": 1, "move_seconds": 0.3, "bank_seconds": 0}
    ref = await operator.start("random", hangs, crashes, illegal, absent, absent_too, clock=clock)
    report = await operator.finished(ref)
    assert (report.standings[0].name, report.standings[0].wins) == ("random", 10)
    check_against_records(report, await operator.records(ref))
    page = await operator.calls.ListTournamentGames(
        pb.ListTournamentGamesRequest(tournament=ref.tournament)
    )
    assert page.total == len(page.games) == 30
    assert all("move" in game.detail for game in page.games)


async def test_a_swiss_on_two_servers_survives_their_deaths(own_server, operate, run_bot, tmp_path):
    with replica_of(own_server, tmp_path / "replica") as replica:
        bots = ["one", "two"]
        for name, host in zip(bots, (own_server, replica), strict=True):
            run_bot(host, own_server.issue(name), max_games=2)
        first, second = operate(own_server), operate(replica)
        ref = await first.start(*bots, *BUILT_INS, format="swiss", games=10, rounds=4)
        for victim, watcher, games in ((replica, first, 5), (own_server, second, 25)):
            await watcher.until(ref, lambda t, games=games: t.finished >= games)
            victim.kill()
            await asyncio.to_thread(victim.start)
        report = await first.finished(ref)
        records = await first.records(ref)
    assert_clean_log(replica)
    check_against_records(report, records, shipped().critic)
    assert list(Counter(frozenset(names(record)) for record in records).values()) == [10] * 8
    assert sorted(row.byes for row in report.standings) == [0, 1, 1, 1, 1]
    assert sum(row.points for row in report.standings) == 12
    assert not any(row.forfeits for row in report.standings)


async def test_two_servers_given_one_plan_make_each_game_once(server, operate, tmp_path):
    with replica_of(server, tmp_path / "replica") as replica:
        plan = {"name": unique("twice"), "games": 300, "config": SMALL}
        starts = (operate(host).start(*BUILT_INS, **plan) for host in (server, replica))
        ref, again = await asyncio.gather(*starts)
        assert ref == again
        report = await operate(replica).finished(ref)
    assert report.tournament.games == 900
    check_against_records(report, await operate(server).records(ref))


async def test_a_pause_starts_nothing_and_costs_nobody_a_game(server, operator, dial, run_bot):
    name = unique("paused")
    token = server.issue(name)
    stream = await dial(server, token).stream(max_games=1)
    ref = await operator.start(name, "random", games=4)
    turn = await stream.turn()
    with refused("FAILED_PRECONDITION", match="once it is over"):
        await operator.void(ref, turn.game_id)
    assert (await operator.calls.PauseTournament(ref)).state == "paused"
    stream.turns.append(turn)
    await stream.play_out(1)
    await operator.until(ref, lambda t: t.finished == 1)
    await operator.void(ref, turn.game_id)
    await operator.finished(await operator.start(*BUILT_INS, config=SMALL))  # time enough
    assert (await dial(server).status(turn.game_id.rpartition("-")[0])).started == 1
    assert (await operator.calls.GetTournament(ref)).finished == 0
    await operator.calls.ResumeTournament(ref)
    await stream.play_out(5)
    report = await operator.finished(ref)
    check_against_records(report, await operator.records(ref), shipped().critic)
    with refused("FAILED_PRECONDITION", match="is finished"):
        await operator.calls.PauseTournament(ref)


async def test_void_games_are_replayed_from_the_same_seats_on_fresh_deals(operator):
    ref = await operator.start(*BUILT_INS, games=8)
    await operator.finished(ref)
    before = await operator.records(ref)
    match = before[0].game_id.rpartition("-")[0]
    void = [f"{match}-{index}" for index in (0, 1, 2, 4, 6)]
    assert (await operator.void(ref, *void)).state == "running"
    assert (await operator.void(ref, *void)).voided == 5
    report = await operator.finished(ref)
    after = await operator.records(ref)
    check_against_records(report, after, shipped().critic)
    assert len(after) == 24
    assert not set(void) & {record.game_id for record in after}
    assert len({record.order for record in before + after}) == 29
    with refused("NOT_FOUND", match="has no game"):
        await operator.void(await operator.start(*BUILT_INS, config=SMALL), void[0])


@pytest.mark.parametrize(("format", "games"), [("round-robin", 6), ("swiss", 4)])
async def test_withdrawing_an_absent_bot_lets_the_rest_finish(server, operator, format, games):
    server.issue(absent := unique("absent"))
    ref = await operator.start(absent, *BUILT_INS, format=format, config=SMALL)
    report = await operator.calls.GetStandings(ref)
    assert [entrant.online for entrant in report.entrants] == [False, True, True, True]
    await operator.calls.PauseTournament(ref)
    await operator.withdraw(ref, absent)
    await operator.calls.ResumeTournament(ref)
    report = await operator.finished(ref)
    assert report.tournament.games == games
    assert (report.standings[-1].name, report.standings[-1].withdrawn) == (absent, True)
    check_against_records(report, await operator.records(ref))


async def test_a_name_is_free_again_once_its_tournament_is_cancelled(server, operator):
    server.issue(absent := unique("absent"))
    ref = await operator.start(absent, "random", name=(name := unique("again")))
    with refused("ALREADY_EXISTS", match="under way"):
        await operator.start(*BUILT_INS, name=name)
    by_name = pb.TournamentRef(tournament=name)
    assert (await operator.calls.CancelTournament(by_name)).id == ref.tournament
    second = await operator.start(*BUILT_INS, name=name, config=SMALL)
    listed = (await operator.calls.ListTournaments(pb.ListTournamentsRequest())).tournaments
    assert [t.id for t in listed[:2]] == [second.tournament, ref.tournament]
    assert (await operator.calls.GetTournament(by_name)).id == second.tournament


@pytest.mark.parametrize("readable", [True, False])
async def test_luck_is_measured_by_the_pinned_critic_not_the_installed_one(
    server, operator, run_bot, readable
):
    token = server.issue(name := unique("late"))
    ref = await operator.start(name, "random")
    halved = {key: weights / 2 for key, weights in shipped().critic.weights.items()}
    older = PolicyFile(shipped().policy.weights, halved, Metadata(rules=(Rules(),)))
    with redis_of(server) as redis:  # as if an earlier release had started it
        terms = msgspec.json.decode(redis.get(key := f"lc:tournament:terms:{ref.tournament}"))
        redis.set(f"lc:policy:{name}", older.to_bytes() if readable else b"some other format")
        redis.set(key, msgspec.json.encode(terms | {"critic": name}))
    run_bot(server, token)
    report = await operator.finished(ref)
    assert ("unusable" in report.tournament.luck_note) != readable
    check_against_records(report, await operator.records(ref), readable and older.critic)


async def test_bad_plans_and_callers_are_refused(server, operator, operate):
    for fields, code, cause in (
        ({"games": 3}, "INVALID_ARGUMENT", "games_per_pairing"),
        ({"format": ""}, "INVALID_ARGUMENT", "format"),
        ({"config": rules_to_wire(Rules(), seed=1)}, "INVALID_ARGUMENT", "no seed"),
        ({"clock": {"move_seconds": float("nan")}}, "INVALID_ARGUMENT", "move_seconds"),
        ({"entrants": ["random", "nobody"]}, "NOT_FOUND", "entrants: 'nobody'"),
        ({"entrants": ["random", "deep-cfr"], "config": SMALL}, "INVALID_ARGUMENT", "deep-cfr"),
    ):
        with refused(code, match=cause):
            await operator.start(*BUILT_INS, **fields)
    with refused("NOT_FOUND"):
        await operator.calls.GetStandings(pb.TournamentRef(tournament="no such"))
    with refused("PERMISSION_DENIED"):
        await operate(server, server.issue(unique("bot"))).start(*BUILT_INS)


async def test_the_estimate_follows_the_slowest_bot(server, operator, dial):
    async def estimate(max_games):
        name = unique("slow")
        stream = await dial(server, server.issue(name)).stream(max_games=max_games)
        plan = pb.TournamentPlan(
            name="t", format="round-robin", games_per_pairing=100, entrants=[name, *BUILT_INS]
        )

        async def online():
            preview = await operator.calls.PreviewTournament(plan)
            return preview.entrants[0].online and preview

        preview = await eventually(online)
        stream.call.cancel()
        assert preview.games == 600
        return preview.estimate.at_a_second_a_turn

    assert 300 * 22 < await estimate(1) < 300 * 30  # its share of each game's turns
    assert 30 * 22 < await estimate(10) < 30 * 30
