import asyncio
from contextlib import suppress

import pytest

from lost_cities.matches import dealing, limits, rulings
from lost_cities.matches.refusal import RefusalError
from lost_cities.sdk.local_server import LocalServer
from lost_cities.store.model import Clock, Game, Match, Seat
from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities.v1 import play_pb2
from lost_cities_engine import GameState, Rules
from tests.support.servers import refused
from tests.support.waiting import eventually


async def test_one_callers_rate_does_not_limit_another(tmp_path, dial):
    with LocalServer(tmp_path, calls_per_second=5) as server:
        flooder, other = dial(server, server.issue("flooder")), dial(server, server.issue("other"))
        calls = [flooder.games.EndSession(pb.SessionRef(session_id="x")) for _ in range(200)]
        codes = [(await call.code()).name for call in calls]
        assert set(codes) == {"OK", "RESOURCE_EXHAUSTED"}
        assert codes.count("OK") >= 5 * limits.BURST_SECONDS - 1
        await other.games.NewGame(pb.NewGameRequest(session_id="x"))


async def test_sessions_are_counted_until_they_end_or_expire(tmp_path, dial):
    with LocalServer(tmp_path, max_sessions=2, idle_seconds=3) as server:
        games = dial(server).games
        for session in "ab":
            await games.NewGame(pb.NewGameRequest(session_id=session))
        with refused("RESOURCE_EXHAUSTED", "OVER_LIMIT", "2 sessions"):
            await games.NewGame(pb.NewGameRequest(session_id="c"))
        await games.EndSession(pb.SessionRef(session_id="a"))
        await games.NewGame(pb.NewGameRequest(session_id="c"))

        async def room_again():
            return (await games.NewGame(pb.NewGameRequest(session_id="d")).code()).name == "OK"

        await eventually(room_again)


async def test_streams_batches_and_messages_have_limits(pair):
    ann, bob = pair.clients
    idle = [ann.bots.Play() for _ in range(limits.STREAMS + 1)]
    (over,), _ = await asyncio.wait(
        [asyncio.create_task(call.code()) for call in idle], return_when=asyncio.FIRST_COMPLETED
    )
    assert over.result().name == "RESOURCE_EXHAUSTED"
    stream = await bob.stream()
    with refused("RESOURCE_EXHAUSTED", match=f"{limits.MOVES_PER_MESSAGE} moves"):
        await stream.send(*[play_pb2.Move()] * (limits.MOVES_PER_MESSAGE + 1))
        await stream.read()
    with refused("RESOURCE_EXHAUSTED"):
        await bob.games.NewGame(pb.NewGameRequest(session_id="x" * limits.MESSAGE_BYTES))
    with refused("INVALID_ARGUMENT", match="games at once"):
        await bob.stream(max_games=limits.GAMES_AT_ONCE + 1)


async def test_a_bot_may_have_only_so_many_matches_waiting(pair):
    for _ in range(limits.BOT_OPEN_MATCHES):
        await pair.clients[0].match(pair.names[0], "random", join_seconds=5)
    with refused("RESOURCE_EXHAUSTED", match="cancel one"):
        await pair.clients[0].match(pair.names[0], "random")


async def test_a_flooder_that_never_reads_is_held_back_and_costs_others_nothing(
    own_server, pair_on
):
    flooder = await pair_on(own_server).clients[0].stream()
    junk, sent = [play_pb2.Move(game_id="x" * 60)] * limits.MOVES_PER_MESSAGE, 0

    async def flood():
        nonlocal sent
        with suppress(TimeoutError):
            while sent < 1000:
                await asyncio.wait_for(flooder.send(*junk), 3)
                sent += 1

    pair = pair_on(own_server)
    match, ann, bob = await pair.start(games=8, move_seconds=1, bank_seconds=0)
    await asyncio.gather(flood(), ann.play_out(8), bob.play_out(8))
    assert sent < 1000
    assert not any(record.result.forfeited for record in await pair.operator.finished(match))


def test_a_practice_table_cannot_go_on_for_ever():
    game = Game(b"key", "table", GameState.deal(Rules(), 3))
    with pytest.raises(RefusalError, match=str(limits.TABLE_ACTIONS)):
        while True:
            state = game.state
            cycle = (state.legal_actions()[-1],)
            game = rulings.move(game, state.current_player, state.version, cycle, 0, 0)
    assert game.state.version == limits.TABLE_ACTIONS


def test_long_notes_are_cut_and_never_cost_the_move():
    players = (Seat("ann"), Seat("bob"))
    game = dealing.match_game(Match("m", players, 1, Rules(), Clock(), "operator"), 0, players, 0)
    attempt = play_pb2.Move(note="n" * 3 * limits.NOTE_LENGTH)
    kept = [], []
    while not game.over:
        state, game.new_note = game.state, None
        actions = (16 if state.version % 2 else 1,)
        game = rulings.move(game, state.current_player, state.version, actions, 0, 0, attempt)
        kept[state.current_player].append(len(game.new_note[1]) if game.new_note else 0)
    for lengths in kept:
        assert (max(lengths), sum(lengths)) == (limits.NOTE_LENGTH, limits.NOTES_PER_SEAT_LENGTH)
