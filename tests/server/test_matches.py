import asyncio

import pytest

from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities.v1 import play_pb2
from lost_cities.v1.matches_pb2 import CreateMatchRequest, MatchRef, RecordRef
from lost_cities.wire.messages import rules_to_wire
from lost_cities_engine import GameState, Rules
from lost_cities_engine.game.record import Record
from tests.support.rule_sets import NO_DECK
from tests.support.servers import plain_move, refused, unique


def reason(receipt):
    return play_pb2.RefusalReason.Name(receipt.refusal).removeprefix("REFUSAL_REASON_")


async def test_two_bots_play_a_match_with_alternating_starts_and_fresh_deals(pair):
    match, ann, bob = await pair.start(games=6)
    first = await ann.turn()
    await ann.send(plain_move(first))
    heard = await asyncio.gather(ann.play_out(6), bob.play_out(6))
    records = {record.game_id: record for record in await pair.operator.finished(match)}
    assert [record.players for record in records.values()] == [pair.names, pair.names[::-1]] * 3
    assert len({record.order for record in records.values()}) == 6
    assert records[first.game_id].deal_hash == first.deal_hash
    for name, results in zip(pair.names, heard, strict=True):
        assert sorted(over.game_id for over in results) == list(records)
        for over in results:
            record = records[over.game_id]
            assert (record.players[over.seat], record.secret) == (name, over.result.deal_secret)


async def test_a_bot_gets_no_more_games_at_once_than_it_declared(pair):
    stream = await pair.clients[0].stream(max_games=3)
    match = await pair.operator.match(pair.names[0], "random", 8)
    while len(stream.results) < 8:
        status = await pair.operator.status(match)
        assert status.started - status.finished <= 3
        await stream.play_out(len(stream.results) + 1)


async def test_a_turn_shows_the_public_history_and_no_hidden_card(pair):
    _, ann, bob = await pair.start()
    turn = await ann.turn()
    await ann.move(plain_move(turn))
    reply = await bob.turn()
    assert [(move.seat, move.kind) for move in reply.history] == [(0, 2), (0, 3)]
    assert reply.history[0].card == turn.observation.hand[0]
    assert not reply.history[1].HasField("card")
    assert not reply.observation.config.HasField("seed")


async def test_only_its_seats_can_see_or_touch_a_live_game(pair, server, dial):
    _, ann, _ = await pair.start()
    turn = await ann.turn()
    outsider = dial(server, server.issue(unique("outsider")))
    for client in (outsider, pair.operator, dial(server)):
        for call in (client.games.GetObservation, client.games.EndSession):
            with refused("PERMISSION_DENIED"):
                await call(pb.SessionRef(session_id=turn.game_id))
        with refused("FAILED_PRECONDITION"):
            await client.matches.GetRecord(RecordRef(game_id=turn.game_id))
    assert reason(await (await outsider.stream()).move(plain_move(turn))) == "FORBIDDEN"
    with refused("PERMISSION_DENIED"):
        request = pb.SessionRef(session_id=turn.game_id, observer_player=0)
        await pair.clients[1].games.GetObservation(request)


async def test_a_resent_move_is_applied_once_and_answered_alike(pair):
    match, ann, bob = await pair.start()
    move = plain_move(await ann.turn())
    await ann.send(move, move)
    receipts = [await ann.next(ann.receipts), await ann.next(ann.receipts), await ann.move(move)]
    await asyncio.gather(ann.play_out(), bob.play_out())
    ann.receipts.clear()
    receipts.append(await ann.move(move))
    assert receipts == [play_pb2.Receipt(game_id=move.game_id)] * 4
    (record,) = await pair.operator.finished(match)
    assert len(record.actions) == 88


async def test_refusals_are_typed_and_change_nothing(pair):
    _, ann, bob = await pair.start()
    turn = await ann.turn()
    assert reason(await bob.move(plain_move(turn))) == "NOT_YOUR_TURN"
    assert reason(await ann.move(play_pb2.Move(game_id="nothing" * 999))) == "NOT_FOUND"
    assert reason(await ann.move(play_pb2.Move(game_id=turn.game_id, state_version=2**63))) == (
        "STALE_VERSION"
    )
    assert reason(await ann.move(plain_move(turn, give_up=pb.END_REASON_TIMEOUT))) == "MALFORMED"
    forbidden_redraw = 17 + turn.observation.hand[0].color
    half_legal = plain_move(turn, draw_action_id=forbidden_redraw)
    assert reason(await ann.move(half_legal)) == "ILLEGAL_ACTION"
    again = await ann.turn()
    assert (again.observation, again.strikes) == (turn.observation, 1)


async def test_a_card_and_its_draw_may_come_as_two_moves_of_one_message(pair):
    _, ann, bob = await pair.start()
    game_id = (await ann.turn()).game_id
    card = play_pb2.Move(game_id=game_id, state_version=0, action_id=1)
    await ann.send(card, play_pb2.Move(game_id=game_id, state_version=1, action_id=16))
    assert (await bob.turn()).state_version == 2


async def test_the_third_illegal_move_loses_and_a_resent_one_counts_once(pair):
    _, ann, bob = await pair.start()
    turn = await ann.turn()
    for move_id in (1, 1, 1, 2, 2):
        assert reason(await ann.move(plain_move(turn, action_id=40, move_id=move_id))) == (
            "ILLEGAL_ACTION"
        )
    assert not ann.results
    await ann.move(plain_move(turn, action_id=40))
    for stream in (ann, bob):
        result = (await stream.result()).result
        assert (result.winner, result.reason) == (1, pb.END_REASON_ILLEGAL_MOVES)
        assert f"at move 1, {pair.names[0]}" in result.detail
        assert "action 40" in result.detail


@pytest.mark.parametrize("how", [pb.END_REASON_RESIGNED, pb.END_REASON_CRASHED])
async def test_giving_up_loses_even_out_of_turn(pair, how):
    _, ann, bob = await pair.start()
    turn = await ann.turn()
    await bob.move(play_pb2.Move(game_id=turn.game_id, give_up=how))
    for stream in (ann, bob):
        result = (await stream.result()).result
        assert (result.winner, result.reason) == (0, how)
    assert reason(await ann.move(plain_move(turn))) == "GAME_OVER"


async def test_a_note_is_for_its_author_alone(pair):
    _, ann, bob = await pair.start()
    turn = await ann.turn()
    await ann.move(plain_move(turn, note="my plan"))
    await asyncio.gather(ann.play_out(), bob.play_out())
    readers = (*pair.clients, pair.operator)
    copies = [await reader.matches.GetRecord(RecordRef(game_id=turn.game_id)) for reader in readers]
    assert [Record.from_json(copy.json).notes for copy in copies] == [{0: "my plan"}, {}, {}]


async def test_a_game_ends_normally_with_the_link_cut_at_every_step(pair):
    client = pair.clients[0]
    stream = await client.stream()
    cursor, match = stream.cursor, await pair.operator.match(pair.names[0], "discard-only")
    cuts = 0
    while not stream.results:
        if stream.turns:
            await stream.send(plain_move(stream.turns[0]))
            await asyncio.sleep(cuts % 3 / 1000)  # the move may be lost, or its reply
            stream.call.cancel()
            stream, cuts = await client.stream(results_cursor=cursor), cuts + 1
        else:
            await stream.read()
    (record,) = await pair.operator.finished(match)
    assert not record.result.forfeited
    assert cuts >= 22


async def test_results_wait_for_a_bot_that_was_away(pair):
    _, ann, bob = await pair.start()
    turn = await ann.turn()
    bob.call.cancel()
    await ann.move(play_pb2.Move(game_id=turn.game_id, give_up=pb.END_REASON_RESIGNED))
    bob = await pair.clients[1].stream(results_cursor=bob.cursor)
    assert (await bob.result()).result.winner == 1
    assert not (await pair.clients[1].stream(results_cursor=bob.cursor)).results


async def test_a_second_connection_replaces_the_first(pair):
    first = await pair.clients[0].stream()
    await pair.clients[0].stream()
    with refused("ABORTED", "REPLACED"):
        await first.read()


async def test_a_stream_must_open_with_a_hello(pair):
    call = pair.clients[0].bots.Play(iter([play_pb2.BotMessage(moves=[{}])]))
    with refused("INVALID_ARGUMENT", match="hello"):
        await call.read()


async def test_a_unary_bot_waits_for_its_turns(pair):
    ann, bob = pair.clients[0], await pair.clients[1].stream()
    match = await pair.operator.match(*pair.names, 2)
    other_seat = asyncio.create_task(bob.play_out(2))
    hello, results = play_pb2.Hello(results_cursor=0), []
    while len(results) < 2:
        update = await ann.bots.WaitForTurn(hello)
        hello.results_cursor = update.results_cursor
        results += update.results
        for turn in update.turns:
            request = pb.ApplyActionRequest(
                session_id=turn.game_id,
                action_id=turn.observation.legal_actions.actions[0].id,
                expected_state_version=turn.state_version,
            )
            step = await ann.games.ApplyAction(request)
            assert step.observation.observer_player == turn.observation.observer_player
    await other_seat
    assert [r.result.forfeited for r in await pair.operator.finished(match)] == [False, False]


async def test_two_pile_cycling_bots_finish(pair):
    async def cycle(stream):
        while not stream.results:
            for turn in stream.turns:
                last = turn.observation.legal_actions.actions[-1].id
                ids = {"game_id": turn.game_id, "state_version": turn.state_version}
                await stream.send(play_pb2.Move(**ids, action_id=last))
            stream.turns.clear()
            await stream.read()

    match, ann, bob = await pair.start()
    await asyncio.gather(cycle(ann), cycle(bob))
    (record,) = await pair.operator.finished(match)
    assert not record.result.forfeited
    assert record.replay().turn_count > 120


@pytest.mark.parametrize("rules", [Rules(), NO_DECK])
async def test_built_ins_play_each_other_from_a_seed(pair, rules):
    match = await pair.operator.match("heuristic", "random", 20, rules_to_wire(rules, seed=7))
    records = await pair.operator.finished(match)
    assert [r.order for r in records] == [GameState.deal(rules, 7 + n).order for n in range(20)]


async def test_a_cancelled_match_starts_no_more_games(pair):
    stream = await pair.clients[0].stream()
    match = await pair.operator.match(pair.names[0], "random", 50)
    await stream.send(plain_move(await stream.turn()))
    with refused("PERMISSION_DENIED"):
        await pair.clients[0].matches.CancelMatch(MatchRef(match_id=match))
    await pair.operator.matches.CancelMatch(MatchRef(match_id=match))
    await stream.play_out()
    assert len(await pair.operator.finished(match)) == 1


async def test_a_retried_request_makes_one_match(pair):
    request = CreateMatchRequest(first="random", second="random", games=1, request_id=unique("r"))
    first, again = [await pair.operator.matches.CreateMatch(request) for _ in range(2)]
    assert first.match_id == again.match_id


async def test_unfair_or_senseless_matches_are_refused(pair, server, dial):
    ann, bob = pair.names
    with refused("PERMISSION_DENIED"):
        await pair.clients[0].match(ann, bob)
    with refused("UNAUTHENTICATED"):
        await dial(server).match("random", "random")
    with refused("NOT_FOUND", match="'nobody'"):
        await pair.operator.match(ann, "nobody")
    for cause, args, clock in [
        ("both seats", (ann, ann), {}),
        ("seed", (ann, bob, 1, rules_to_wire(Rules(), seed=0)), {}),
        ("games", (ann, bob, 0), {}),
        ("move_seconds", (ann, bob), {"move_seconds": float("nan")}),
        ("both be 0", (ann, bob), {"move_seconds": 0, "bank_seconds": 0}),
    ]:
        with refused("INVALID_ARGUMENT", match=cause):
            await pair.operator.match(*args, **clock)


async def test_a_bot_may_ask_to_hear_of_refusals_only(pair):
    stream = await pair.clients[0].stream(only_refusals=True)
    await pair.operator.match(pair.names[0], "random")
    await stream.send(plain_move(await stream.turn()), play_pb2.Move(game_id="none"))
    await stream.play_out()
    assert [reason(receipt) for receipt in stream.receipts] == ["NOT_FOUND"]


async def test_moves_count_while_their_sender_is_behind_with_its_reading(own_server, pair_on):
    _, ann, bob = await pair_on(own_server).start(games=2000, move_seconds=600)
    for _ in range(6):  # far more turns than ann's connection will hold unread
        turns = [await bob.turn() for _ in range(1000)]
        await bob.send(*map(plain_move, turns))
        replies = [plain_move(t, state_version=t.state_version + 2) for t in turns]
        for _ in turns:
            await bob.next(bob.receipts)
        await ann.send(*replies)
    assert (await bob.turn()).state_version == 24
    ann.call.cancel()


async def test_one_process_connecting_twice_is_told_to_try_again(pair):
    first = await pair.clients[0].stream(instance="same")
    await pair.clients[0].stream(instance="same")
    with refused("UNAVAILABLE"):
        await first.read()
