"""Every RPC against every kind of identity."""

import pkgutil
from importlib import import_module

import grpc
import pytest

from lost_cities import v1
from lost_cities.sdk.connection import credentials
from lost_cities.sdk.local_server import LocalServer
from lost_cities.v1.identities_pb2 import IdentityRef
from lost_cities.v1.identities_pb2_grpc import IdentitiesStub
from tests.support.servers import assert_clean_log

METHODS = [
    method
    for module in pkgutil.iter_modules(v1.__path__)
    if module.name.endswith("_pb2")
    for service in import_module(
        f"lost_cities.v1.{module.name}"
    ).DESCRIPTOR.services_by_name.values()
    for method in service.methods
]
PUBLIC = {
    *("NewGame", "GetObservation", "ApplyAction", "EndSession"),
    *("GetMatch", "GetRecord", "ListRecords", "ListBuiltIns", "GetLadder", "GetRatingHistory"),
    *("ListTournaments", "GetTournament", "GetStandings"),
    *("ListTournamentGames", "ListTournamentRecords"),
}
SEATS = {"Play", "WaitForTurn"}
ADMITTED = {
    "none": set(),
    "wrong": set(),
    "revoked": set(),
    "anonymous": PUBLIC,
    "bot": PUBLIC | SEATS | {"CreateMatch", "CancelMatch"},
    "operator": {method.name for method in METHODS} - SEATS,
}


@pytest.mark.parametrize("who", ADMITTED)
async def test_each_identity_gets_into_just_its_own_calls(tmp_path, dial, who):
    with LocalServer(tmp_path, allow_anonymous=who != "none") as server:
        tokens = {name: server.issue(name) for name in ("bot", "revoked")}
        tokens |= {"operator": server.operator_token, "wrong": "lc_wrong"}
        operator = dial(server, server.operator_token).stub(IdentitiesStub)
        await operator.RevokeToken(IdentityRef(name="revoked"))
        metadata, codes = credentials(tokens.get(who)), {}
        # Not grpc.aio, whose client says INTERNAL when a refusal overtakes its write.
        with grpc.insecure_channel(server.address) as channel:
            for method in METHODS:
                # Who is calling is settled first, so an unreadable request changes nothing.
                path = f"/{method.containing_service.full_name}/{method.name}"
                call = channel.stream_stream(path)(iter([b"\xff"]), metadata=metadata)
                codes[method.name] = call.code().name
    refusal = "PERMISSION_DENIED" if who in ("bot", "operator") else "UNAUTHENTICATED"
    assert codes == {
        name: "INVALID_ARGUMENT" if name in ADMITTED[who] else refusal for name in codes
    }
    assert_clean_log(server)
