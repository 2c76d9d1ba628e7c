"""Plays tournaments on a cluster while faults strike it, and then checks the history."""

import asyncio
import itertools
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from google.protobuf.empty_pb2 import Empty

from lost_cities.v1 import tournaments_pb2 as pb
from lost_cities.v1.tournaments_pb2_grpc import TournamentsStub
from lost_cities.v1.training_pb2 import JOB_STATE_REGISTERED, SubmitJobRequest
from lost_cities.v1.training_pb2_grpc import JobsStub, PoliciesStub
from lost_cities_engine.game.record import Record
from tests.faults import history
from tests.faults.cluster import Cluster, patiently
from tests.faults.faults import KINDS
from tests.support.waiting import TRAINING_SECONDS, eventually

CLOCK = {"move_seconds": 1, "bank_seconds": 0, "join_seconds": 3}
_BOTS = ("ann", "bob", "cat", "dan")
_BUILT_INS = ("heuristic", "discard-only")
_REST_SECONDS = 1  # between two faults on one bot's link, whose costs would add up


@dataclass
class Report:
    violations: list[str] = field(default_factory=list)
    faults: Counter = field(default_factory=Counter)
    struck_running_clocks: int = 0
    seconds: float = 0
    seconds_on_the_clocks: float = 0
    tournaments: int = 0
    games: int = 0
    accepted_moves: int = 0
    jobs: int = 0


async def run(folder, volleys, plant=None, tell=lambda line: None):
    volleys = list(volleys)
    trains = any(KINDS[fault.name].target == "worker" for volley in volleys for fault in volley)
    async with Cluster(folder, workers=2 * trains, plant=plant) as cluster:
        bots = [await cluster.witness(name) for name in _BOTS]
        return await _Run(cluster, bots, tell).under(volleys)


class _Run:
    def __init__(self, cluster, bots, tell):
        self._cluster, self._bots, self._tell = cluster, bots, tell
        self._tournaments = cluster.operator.stub(TournamentsStub)
        self._jobs = cluster.operator.stub(JobsStub)
        self._report, self._plans, self._calm = Report(), [], False
        self._in_use = defaultdict(asyncio.Lock)

    async def under(self, volleys):
        cluster, report = self._cluster, self._report
        async with asyncio.TaskGroup() as group:
            players = [group.create_task(bot.play()) for bot in self._bots]
            organiser = group.create_task(self._organise())
            await eventually(cluster.clocks_run)
            start, charged = time.monotonic(), await cluster.arena_seconds()
            for volley in volleys:
                await self._fire(volley)
            report.seconds = time.monotonic() - start
            report.seconds_on_the_clocks = await cluster.arena_seconds() - charged
            self._calm = True
            for bot in self._bots:
                bot.hurried = True
            async with asyncio.timeout(120):
                await organiser
            await self._check()
            for player in players:
                player.cancel()
        return report

    async def _organise(self):
        """One tournament after another, so that faults also meet starts, pairings and ends."""
        for number in itertools.count():
            shape = {"format": "swiss", "rounds": 3} if number % 2 else {"format": "round-robin"}
            plan = pb.TournamentPlan(
                name=f"cup {number}",
                games_per_pairing=2,
                entrants=_BOTS + _BUILT_INS,
                clock=CLOCK,
                **shape,
            )
            self._plans.append(plan)
            await patiently(partial(self._tournaments.StartTournament, plan))
            status = partial(
                self._tournaments.GetTournament, pb.TournamentRef(tournament=plan.name)
            )
            while (await patiently(status)).state != "finished":  # noqa: ASYNC110
                await asyncio.sleep(0.3)
            if self._calm:
                return

    async def _fire(self, volley):
        """Play must be going on, with the clocks running, before the first fault strikes."""
        await self._cluster.proxy_has_both()
        await eventually(self._cluster.clocks_run)
        moves = self._moves()

        async def playing():
            return self._moves() > moves + 4

        await eventually(playing)
        async with asyncio.TaskGroup() as group:
            for fault in volley:
                group.create_task(self._strike(fault))
                await asyncio.sleep(fault.pause)

    async def _strike(self, fault):
        cluster, kind = self._cluster, KINDS[fault.name]
        targets = {
            "server": cluster.servers,
            "redis": [cluster.redis],
            "proxy": [cluster.proxy],
            "server's link": list(cluster.links.values()),
            "bot's link": [bot.link for bot in self._bots],
        }.get(kind.target) or [await self._busy_worker()]
        target = targets[fault.choice % len(targets)]
        async with self._in_use[target]:
            running = await cluster.clocks_run()
            self._report.faults[fault.name] += 1
            self._report.struck_running_clocks += running
            count, clocks = self._report.faults.total(), "running" if running else "held"
            self._tell(
                f"{count}: {fault.name} ({fault.choice}) for {fault.seconds:.1f} s; clocks {clocks}"
            )
            await kind.strike(cluster, target, fault.seconds)
            if kind.target == "bot's link":
                await asyncio.sleep(_REST_SECONDS)

    async def _busy_worker(self):
        """The worker that has a job, which is submitted if there is none."""

        async def holder():
            jobs = await self._all_jobs()
            if not jobs or jobs[0].state >= JOB_STATE_REGISTERED:
                request = SubmitJobRequest(
                    name=f"pupil-{len(jobs)}", iterations=1, start="deep-cfr"
                )
                return await patiently(partial(self._jobs.SubmitJob, request)) and None
            pid = jobs[0].worker.rpartition(":")[2]
            return next((w for w in self._cluster.workers if str(w.process.pid) == pid), None)

        async with self._in_use["jobs"]:
            return await eventually(holder, TRAINING_SECONDS)

    async def _all_jobs(self):
        for worker in self._cluster.workers:  # one that starts while Redis is full exits
            await self._cluster.revive(worker)
        return (await patiently(partial(self._jobs.ListJobs, Empty()))).jobs

    def _moves(self):
        return sum(len(bot.accepted) for bot in self._bots)

    async def _check(self):
        report, records = self._report, []
        for plan in self._plans:
            ref = pb.TournamentRef(tournament=plan.name)
            own = await patiently(partial(self._records, ref))
            table = await patiently(partial(self._tournaments.GetStandings, ref))
            report.violations += history.check_standings(plan, table, own)
            records += own

        async def all_told():
            return sum(len(bot.heard) for bot in self._bots) >= sum(
                name in _BOTS for record in records for name in record.players
            )

        async def jobs_ended():
            return all(job.state >= JOB_STATE_REGISTERED for job in await self._all_jobs())

        with suppress(AssertionError):  # the check below names who was not told
            await eventually(all_told)
        report.violations += history.check_records(records)
        for bot in self._bots:
            report.violations += history.check_witness(bot, records)
        await eventually(jobs_ended, TRAINING_SECONDS)
        policies = self._cluster.operator.stub(PoliciesStub)
        agents, jobs = (
            await patiently(partial(policies.ListBuiltIns, Empty())),
            await self._all_jobs(),
        )
        report.violations += history.check_jobs(jobs, agents.built_ins)
        report.violations += self._cluster.tracebacks()
        report.tournaments, report.games, report.jobs = len(self._plans), len(records), len(jobs)
        report.accepted_moves = self._moves()

    async def _records(self, ref):
        return [
            Record.from_json(r.json) async for r in self._tournaments.ListTournamentRecords(ref)
        ]
