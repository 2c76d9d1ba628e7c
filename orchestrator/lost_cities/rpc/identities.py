"""The Identities service."""

from google.protobuf.empty_pb2 import Empty

from lost_cities.matches.identities import Caller, Role
from lost_cities.matches.venue import Venue
from lost_cities.rpc.door import allow
from lost_cities.v1 import identities_pb2 as pb


class IdentityService:
    descriptor = pb.DESCRIPTOR.services_by_name["Identities"]

    def __init__(self, venue: Venue) -> None:
        self._identities, self._presence, self._time = venue.identities, venue.presence, venue.time

    @allow(Role.OPERATOR)
    async def IssueToken(self, request: pb.IdentityRef, caller: Caller) -> pb.IssuedToken:
        return pb.IssuedToken(name=request.name, token=await self._identities.issue(request.name))

    @allow(Role.OPERATOR)
    async def RotateToken(self, request: pb.IdentityRef, caller: Caller) -> pb.IssuedToken:
        return pb.IssuedToken(name=request.name, token=await self._identities.rotate(request.name))

    @allow(Role.OPERATOR)
    async def RevokeToken(self, request: pb.IdentityRef, caller: Caller) -> Empty:
        await self._identities.revoke(request.name)
        return Empty()

    @allow(Role.OPERATOR)
    async def ListIdentities(self, request: Empty, caller: Caller) -> pb.IdentityList:
        active = await self._identities.store.active()
        bots = await self._presence.survey(sorted(active))
        return pb.IdentityList(
            identities=(
                pb.Identity(
                    name=name,
                    revoked=not active[name],
                    online=bot.online_until > self._time.now,
                    version=bot.declared.version,
                    max_games=bot.declared.max_games,
                )
                for name, bot in bots.items()
            )
        )
