"""The Policies service."""

from collections.abc import AsyncIterator

from google.protobuf.empty_pb2 import Empty
from google.protobuf.timestamp_pb2 import Timestamp

from lost_cities.matches.identities import Caller, Role
from lost_cities.matches.refusal import RefusalError, Why
from lost_cities.matches.venue import Venue
from lost_cities.rpc.door import ANYONE, allow
from lost_cities.store.policies import Lineage
from lost_cities.v1 import training_pb2 as pb
from lost_cities.wire.messages import rules_to_wire
from lost_cities.wire.pieces import pieces
from lost_cities_engine.policy.file import MAX_BYTES


class PolicyService:
    descriptor = pb.DESCRIPTOR.services_by_name["Policies"]

    def __init__(self, venue: Venue) -> None:
        self._built_ins, self._policies = venue.built_ins, venue.built_ins.policies

    @allow(*ANYONE)
    async def ListBuiltIns(self, request: Empty, caller: Caller) -> pb.BuiltInList:
        return pb.BuiltInList(built_ins=map(_to_wire, await self._built_ins.describe()))

    @allow(Role.OPERATOR)
    async def AddPolicy(
        self, requests: AsyncIterator[pb.AddPolicyRequest], caller: Caller
    ) -> AsyncIterator[pb.BuiltIn]:
        name, data = "", bytearray()
        async for request in requests:
            name = name or request.name
            data += request.data
            if len(data) > MAX_BYTES:
                limit = f"the policy file is too large: the limit is {MAX_BYTES >> 20} MiB"
                raise RefusalError(Why.OVER_LIMIT, limit)
        yield _to_wire(await self._policies.add(name, bytes(data)))

    @allow(Role.OPERATOR)
    async def RollBackPolicy(self, request: pb.PolicyRef, caller: Caller) -> pb.BuiltIn:
        return _to_wire(await self._policies.roll_back(request.name))

    @allow(Role.OPERATOR)
    async def RetirePolicy(self, request: pb.PolicyRef, caller: Caller) -> pb.BuiltIn:
        return _to_wire(await self._policies.retire(request.name))

    @allow(Role.OPERATOR)
    async def DownloadPolicy(
        self, request: pb.PolicyRef, caller: Caller
    ) -> AsyncIterator[pb.FilePiece]:
        _, version = await self._policies.find(request.name)
        for piece in pieces(await self._policies.store.file(version.digest)):
            yield pb.FilePiece(data=piece)


def _to_wire(lineage: Lineage) -> pb.BuiltIn:
    versions = (
        pb.PolicyVersion(
            version=version.number,
            digest=version.digest,
            rules=map(rules_to_wire, version.rules),
            origin=version.origin,
            added_at=Timestamp(seconds=int(version.added_at)),
            games_trained=version.games_trained,
            retired=version.retired,
        )
        for version in lineage.versions
    )
    return pb.BuiltIn(name=lineage.name, current=lineage.current, versions=versions)
