import asyncio

import grpc
import pytest

from lost_cities.sdk.local_server import LocalServer
from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities.v1.matches_pb2 import RecordRef
from lost_cities.wire.messages import rules_to_wire
from lost_cities_engine import GameState, Rules
from lost_cities_engine.game.record import Record
from tests.support.plain_wire import plain_observation
from tests.support.rule_sets import LARGEST, NO_DECK
from tests.support.servers import redis_of, refused, unique
from tests.support.waiting import eventually


def new(session, **fields):
    return pb.NewGameRequest(session_id=session, **fields)


def ref(session, **fields):
    return pb.SessionRef(session_id=session, **fields)


def act(session, action, version, **fields):
    return pb.ApplyActionRequest(
        session_id=session, action_id=action, expected_state_version=version, **fields
    )


async def play_out(client, observation):
    while not observation.terminal:
        action = observation.legal_actions.actions[0].id
        request = act(observation.session_id, action, observation.state_version)
        step = await client.games.ApplyAction(request)
        observation = step.observation
    return step


@pytest.mark.parametrize("rules", [Rules(), LARGEST, NO_DECK])
async def test_a_practice_table_follows_the_engine(server, dial, rules):
    client, session = dial(server), unique("table\n{é}:")
    state = GameState.deal(rules, 0)
    observation = await client.games.NewGame(new(session, config=rules_to_wire(rules, seed=0)))
    while not state.terminal:
        assert observation == plain_observation(state.view(state.current_player), session)
        action = state.legal_actions()[0]
        step = await client.games.ApplyAction(act(session, action, state.version))
        observation = step.observation
        state.push(action)
    assert step.terminal
    assert dict(step.final_scores) == {0: state.score(0), 1: state.score(1)}
    assert step.reward == observation.score_diff


async def test_of_racing_actions_one_is_taken(server, dial):
    client, session = dial(server), unique("race")
    await client.games.NewGame(new(session))
    calls = [client.games.ApplyAction(act(session, 2 * slot + 1, 0)) for slot in range(8)]
    codes = sorted([(await call.code()).name for call in calls])
    assert codes == ["FAILED_PRECONDITION"] * 7 + ["OK"]
    assert (await client.games.GetObservation(ref(session))).state_version == 1


async def test_sessions_belong_to_their_identity(server, dial):
    token, session = server.issue(unique("owner")), unique("shared")
    owner, twin = dial(server, token), dial(server, token)
    first = await owner.games.NewGame(new(session))
    assert await twin.games.GetObservation(ref(session)) == first
    for token in (None, server.issue(unique("other")), server.operator_token):
        stranger = dial(server, token)
        with refused("NOT_FOUND"):
            await stranger.games.GetObservation(ref(session))
        await stranger.games.EndSession(ref(session))
        await stranger.games.NewGame(new(session))
    assert await owner.games.GetObservation(ref(session)) == first


@pytest.mark.parametrize("seat", [0, 1])
async def test_a_game_against_a_built_in_is_refereed_and_recorded(server, dial, seat):
    name, session = unique("solo"), unique("game")
    client = dial(server, server.issue(name))
    first = await client.games.NewGame(new(session, opponent="heuristic", seat=seat))
    assert (first.observer_player, first.current_player) == (seat, seat)
    assert not first.HasField("result")
    with refused("PERMISSION_DENIED", "FORBIDDEN"):
        await client.games.GetObservation(ref(session, observer_player=1 - seat))
    with refused("PERMISSION_DENIED", "FORBIDDEN"):
        await client.games.ApplyAction(act(session, 1, 2 * seat, observer_player=1 - seat))
    with refused("FAILED_PRECONDITION", "WRONG_STATE"):
        await client.matches.GetRecord(RecordRef(game_id=session))

    last = (await play_out(client, first)).observation
    await client.games.EndSession(ref(session))
    await client.games.NewGame(new(session))
    kept = await dial(server).matches.GetRecord(RecordRef(game_id=first.game_id))
    record = Record.from_json(kept.json)
    record.verify()
    assert (record.deal_hash, record.secret) == (first.deal_hash, last.result.deal_secret)
    assert record.players[seat] == name
    assert record.result.scores[seat] == last.my_score
    assert redis_of(server).ttl(f"lc:game:{first.game_id}") == -1


async def test_ending_a_live_refereed_game_resigns_it(server, dial):
    client, session = dial(server), unique("resign")
    first = await client.games.NewGame(new(session, opponent="random"))
    for _ in range(2):
        await client.games.EndSession(ref(session))
        last = await client.games.GetObservation(ref(session))
        assert (last.terminal, list(last.legal_actions.actions)) == (True, [])
        assert (last.result.winner, last.result.reason) == (1, pb.END_REASON_RESIGNED)
    with refused("FAILED_PRECONDITION", "GAME_OVER"):
        await client.games.ApplyAction(act(session, 1, 0))
    with refused("NOT_FOUND"):  # an anonymous caller's games are never listed
        await client.matches.GetRecord(RecordRef(game_id=first.game_id))


@pytest.mark.parametrize(
    ("request_", "code", "cause"),
    [
        (new(" "), "INVALID_ARGUMENT", "blank"),
        (new("x" * 257), "INVALID_ARGUMENT", "256"),
        (new("lc-0123456789abcdef-0"), "INVALID_ARGUMENT", "server's own"),
        (new("bad", config={}), "INVALID_ARGUMENT", "n_colors"),
        (new("bad", config={**Rules().as_dict(), "min_rank": 2**31}), "INVALID_ARGUMENT", "min_r"),
        (new("bad", opponent="random", seat=2), "INVALID_ARGUMENT", "seat"),
        (new("bad", seat=1), "INVALID_ARGUMENT", "opponent"),
        (new("bad", opponent="nobody" * 9999), "NOT_FOUND", "heuristic"),
    ],
)
async def test_a_bad_new_game_is_named_and_leaves_nothing(server, dial, request_, code, cause):
    client = dial(server)
    with refused(code, match=cause):
        await client.games.NewGame(request_)
    with refused("NOT_FOUND"):
        await client.games.GetObservation(ref("bad"))


async def test_bytes_that_are_no_request_are_an_invalid_argument(server, dial):
    call = dial(server).channel.unary_unary("/lost_cities.v1.LostCities/NewGame")
    for data in (b"\xff\xff", b"\x0a\x02\xff\xfe"):
        with refused("INVALID_ARGUMENT", "MALFORMED", "NewGameRequest"):
            await call(data)


async def test_a_burst_of_calls_is_served(server, dial):
    client, session = dial(server), unique("burst")
    first = await client.games.NewGame(new(session))
    replies = await asyncio.gather(
        *(client.games.GetObservation(ref(session)) for _ in range(3000))
    )
    assert all(reply == first for reply in replies)


async def test_idle_tables_expire(tmp_path, dial):
    with LocalServer(tmp_path, idle_seconds=1) as server:
        client = dial(server)
        await client.games.NewGame(new("idle"))

        async def gone():
            return (
                await client.games.GetObservation(ref("idle")).code() == grpc.StatusCode.NOT_FOUND
            )

        await eventually(gone)
        with refused("NOT_FOUND"):  # the server's cached copy must not bring it back
            await client.games.ApplyAction(act("idle", 1, 0))
