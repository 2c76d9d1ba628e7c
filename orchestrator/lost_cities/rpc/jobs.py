"""The Jobs service."""

from collections.abc import AsyncIterator, Sequence

from google.protobuf.empty_pb2 import Empty
from google.protobuf.timestamp_pb2 import Timestamp
from msgspec.structs import asdict

from lost_cities.matches.identities import Caller, Role
from lost_cities.matches.venue import Venue
from lost_cities.rpc.door import allow
from lost_cities.store.jobs import Job
from lost_cities.v1 import training_pb2 as pb
from lost_cities.wire.messages import rules_from_wire, rules_to_wire
from lost_cities.wire.pieces import pieces
from lost_cities_engine.deep_cfr.report import Report


class JobService:
    descriptor = pb.DESCRIPTOR.services_by_name["Jobs"]

    def __init__(self, venue: Venue) -> None:
        self._jobs = venue.jobs

    @allow(Role.OPERATOR)
    async def SubmitJob(self, request: pb.SubmitJobRequest, caller: Caller) -> pb.Job:
        given = {field.name: value for field, value in request.ListFields()}
        given |= {"name": request.name, "rules": list(map(rules_from_wire, request.rules))}
        return _to_wire(await self._jobs.submit(**given))

    @allow(Role.OPERATOR)
    async def GetJob(self, request: pb.JobRef, caller: Caller) -> pb.Job:
        return await self._with_curve(await self._jobs.get(request.job_id))

    @allow(Role.OPERATOR)
    async def WatchJob(self, request: pb.JobRef, caller: Caller) -> AsyncIterator[pb.Job]:
        async for job in self._jobs.watch(request.job_id):
            yield await self._with_curve(job)

    @allow(Role.OPERATOR)
    async def ListJobs(self, request: Empty, caller: Caller) -> pb.JobList:
        jobs, workers = await self._jobs.latest(), await self._jobs.store.workers()
        return pb.JobList(jobs=map(_to_wire, jobs), workers_online=len(workers))

    @allow(Role.OPERATOR)
    async def CancelJob(self, request: pb.JobRef, caller: Caller) -> pb.Job:
        return await self._with_curve(await self._jobs.cancel(request.job_id))

    @allow(Role.OPERATOR)
    async def DownloadJobPolicy(
        self, request: pb.JobRef, caller: Caller
    ) -> AsyncIterator[pb.FilePiece]:
        for piece in pieces(await self._jobs.policy_file(request.job_id)):
            yield pb.FilePiece(data=piece)

    async def _with_curve(self, job: Job) -> pb.Job:
        return _to_wire(job, await self._jobs.curve(job.id))


def _to_wire(job: Job, curve: Sequence[Report] = ()) -> pb.Job:
    terms = asdict(job.terms)
    terms["rules"] = map(rules_to_wire, job.terms.rules)
    del terms["start_digest"]
    metrics = pb.CurvePoint.DESCRIPTOR.fields_by_name
    return pb.Job(
        job_id=job.id,
        request=pb.SubmitJobRequest(**terms),
        state=pb.JobState.Value(f"JOB_STATE_{job.state.name}"),
        detail=job.detail,
        submitted_at=Timestamp(seconds=int(job.submitted_at)),
        worker=job.worker,
        progress=job.progress,
        games=job.games,
        curve=(pb.CurvePoint(**{name: getattr(one, name) for name in metrics}) for one in curve),
        gate=(pb.GateMatch(**asdict(match)) for match in job.gate),
        version=job.version,
    )
