import asyncio

import pytest

from lost_cities.sdk.local_server import LocalServer
from lost_cities.settings import Settings
from lost_cities.v1.identities_pb2 import IdentityRef
from lost_cities.v1.identities_pb2_grpc import IdentitiesStub
from lost_cities.v1.lost_cities_pb2 import NewGameRequest, SessionRef
from lost_cities.v1.play_pb2 import BotMessage
from tests.support.servers import refused, unique


@pytest.fixture
def identities(server, dial):
    return dial(server, server.operator_token).stub(IdentitiesStub)


async def test_rotating_keeps_the_games_and_ends_the_old_token(server, dial, identities):
    ref = IdentityRef(name=unique("rotated"))
    old = dial(server, (await identities.IssueToken(ref)).token)
    table = await old.games.NewGame(NewGameRequest(session_id="mine"))
    with refused("ALREADY_EXISTS"):
        await identities.IssueToken(ref)
    new = dial(server, (await identities.RotateToken(ref)).token)
    assert await new.games.GetObservation(SessionRef(session_id="mine")) == table
    with refused("UNAUTHENTICATED"):
        await old.games.GetObservation(SessionRef(session_id="mine"))


async def test_revoking_cuts_off_a_connected_bot(server, dial, identities):
    name = unique("revoked")
    stream = await dial(server, server.issue(name)).stream()
    await identities.RevokeToken(IdentityRef(name=name))
    with refused("UNAUTHENTICATED", match="revoked"):
        await stream.read()


@pytest.mark.parametrize(
    "name", ["", " x", "a\nb", "x" * 65, "~guest", "Operator", "anonymous", "random", "deep-cfr@2"]
)
async def test_misleading_names_are_refused(identities, name):
    with refused("INVALID_ARGUMENT"):
        await identities.IssueToken(IdentityRef(name=name))


def test_no_token_is_stored_or_logged(own_server):
    tokens = [own_server.issue("ann"), own_server.operator_token]
    files = [file.read_bytes() for file in own_server.folder.rglob("*") if file.is_file()]
    assert any(b"ann" in data for data in files)
    assert not any(token.encode() in data for token in tokens for data in files)


def test_the_operators_token_is_made_once_and_kept_private(tmp_path):
    server, file = LocalServer(tmp_path, operator_token=""), tmp_path / "operator-token"
    with server:
        token = file.read_text()
    with server:
        assert file.read_text() == token
        server.operator_token = token
        assert server.issue("ann")
    assert file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("listen", "forced", "admitted"),
    [
        ("127.0.0.1:1", None, True),
        ("[::1]:1", None, True),
        ("localhost:1", None, True),
        ("0.0.0.0:1", None, False),
        ("arena.example:1", None, False),
        ("0.0.0.0:1", True, True),
    ],
)
def test_anonymous_callers_are_admitted_only_on_loopback(listen, forced, admitted):
    assert Settings.load(listen=listen, allow_anonymous=forced).admits_anonymous == admitted


async def test_anonymous_callers_can_be_shut_out(tmp_path, dial):
    with LocalServer(tmp_path, allow_anonymous=False) as server, refused("UNAUTHENTICATED"):
        await dial(server).games.NewGame(NewGameRequest(session_id="x"))


async def test_a_stream_with_a_bad_token_is_told_so_even_if_its_hello_is_slow(server, dial):
    call = dial(server, "lc_wrong").bots.Play()
    await asyncio.sleep(0.2)
    await call.write(BotMessage(hello={}))
    with refused("UNAUTHENTICATED", "UNAUTHENTICATED"):
        await call.read()
