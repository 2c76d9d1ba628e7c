"""Claims, the gate and registration, on a real Redis and with no training."""

import asyncio
import math

import pytest

from lost_cities.matches.jobs import Jobs
from lost_cities.matches.refusal import RefusalError
from lost_cities.store.identities import IdentityStore
from lost_cities.store.jobs import ClaimLostError, JobStore, State
from lost_cities.worker import gate, shift
from lost_cities.worker.claim import MOST_DEATHS, Claim
from lost_cities.worker.shift import Shift, extended_curve
from lost_cities_engine import PRESETS, InputError, Rules
from lost_cities_engine.deep_cfr.report import Report
from tests.support.policies import strong, weak

LONG, LAPSED = 600, -1  # leases


@pytest.fixture
def jobs(redis, built_ins):
    return Jobs(JobStore(redis), built_ins.policies)


@pytest.fixture
def trained(jobs, built_ins, monkeypatch):
    """`trained(file)` gives a job for "p" at its gate, and a way to take it to its end."""
    monkeypatch.setattr(gate, "BASELINE_PAIRS", 50)
    monkeypatch.setattr(gate, "CURRENT_PAIRS", 50)
    store = built_ins.policies.store

    async def trained(file):
        await jobs.submit("p", minutes=1)
        claim = await Claim.take_next(jobs.store, "w", LONG)
        await store.keep(file.digest, file.to_bytes())
        await claim.update(candidate=file.digest)
        return claim

    return trained


@pytest.fixture
def finish(jobs, built_ins):
    async def finish(claim):
        await Shift(claim, jobs.store, built_ins.policies.store, asyncio.Event()).run()
        return await jobs.get(claim.job.id)

    return finish


async def checkpoint(jobs, job_id):
    return [piece async for piece in jobs.store.checkpoint(job_id)]


async def test_each_job_goes_to_one_worker_oldest_first(jobs):
    for _ in range(3):
        await jobs.submit("p", minutes=1)
    first = await Claim.take_next(jobs.store, "w", LONG)
    rest = await asyncio.gather(*(Claim.take_next(jobs.store, "w", LONG) for _ in range(6)))
    assert first.job.id == 1
    assert sorted(claim.job.id for claim in rest if claim) == [2, 3]


async def test_a_worker_whose_claim_was_taken_over_can_write_nothing(jobs):
    await jobs.submit("p", minutes=1)
    old = await Claim.take_next(jobs.store, "old", LAPSED)
    await old.update(draft=await jobs.store.draft_checkpoint(1, [b"a", b"b"]))
    assert (await jobs.get(1)).state is State.QUEUED
    await Claim.take_next(jobs.store, "new", LONG)
    with pytest.raises(ClaimLostError):
        await old.update(state=State.FAILED, draft=await jobs.store.draft_checkpoint(1, [b"late"]))
    job = await jobs.get(1)
    assert (job.state, job.worker) == (State.TRAINING, "new")
    assert await checkpoint(jobs, 1) == [b"a", b"b"]


async def test_a_job_that_keeps_killing_its_workers_fails_and_the_next_runs(jobs):
    for _ in range(2):
        await jobs.submit("p", minutes=1)
    for _ in range(5):  # a tidy stop is no death
        await (await Claim.take_next(jobs.store, "w", LONG)).hand_back()
    for _ in range(MOST_DEATHS):
        assert (await Claim.take_next(jobs.store, "w", LAPSED)).job.id == 1
    assert (await Claim.take_next(jobs.store, "w", LONG)).job.id == 2
    assert (await jobs.get(1)).state is State.FAILED


async def test_cancelling_takes_the_claim_and_frees_the_checkpoint(jobs):
    await jobs.submit("p", minutes=1)
    claim = await Claim.take_next(jobs.store, "w", LONG)
    await claim.update(draft=await jobs.store.draft_checkpoint(1, [b"a"]))
    assert await jobs.cancel(1) == await jobs.cancel(1)
    with pytest.raises(ClaimLostError):
        await claim.update()
    assert await Claim.take_next(jobs.store, "w", LONG) is None
    assert await checkpoint(jobs, 1) == []
    assert [job.state async for job in jobs.watch(1)] == [State.CANCELLED]


async def test_a_job_goes_on_from_the_current_version_unless_told_otherwise(jobs, built_ins):
    async def terms(**options):
        found = (await jobs.submit("p", minutes=1, **options)).terms
        return found.start, found.rules

    assert await terms() == ("", tuple(PRESETS.values()))
    await built_ins.policies.add("p", strong().to_bytes())
    assert await terms() == ("p@1", (Rules(),))
    assert await terms(start="") == ("", (Rules(),))
    assert await terms(start="deep-cfr") == ("deep-cfr@1", (Rules(),))


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("p", {"minutes": None}, "minutes or iterations"),
        ("p", {"minutes": 0}, "minutes"),
        ("p", {"minutes": math.nan}, "minutes"),
        ("p", {"workers": 999}, "workers"),
        ("p", {"seed": 2**64 - 1}, "seed"),
        ("p", {"start": "nobody"}, "no built-in is named"),
        ("p", {"start": "heuristic"}, "not a trained policy"),
        ("p", {"start": "deep-cfr", "rules": [Rules(n_ranks=4)]}, "may differ only"),
        ("deep-cfr", {"rules": [Rules()]}, "also plays six-colors"),
        ("heuristic", {}, "belongs to the server"),
    ],
)
async def test_a_job_that_could_not_succeed_is_refused_at_once(jobs, name, options, cause):
    with pytest.raises((InputError, RefusalError), match=cause):
        await jobs.submit(name, **{"minutes": 1} | options)
    assert await jobs.latest() == []


async def test_a_first_version_must_beat_the_baselines(jobs, trained, finish, built_ins):
    job = await finish(await trained(weak()))
    assert (job.state, job.version) == (State.REJECTED, 0)
    assert not await built_ins.claims("p")
    assert await jobs.policy_file(job.id) == weak().to_bytes()
    job = await finish(await trained(strong()))
    assert (job.state, job.version) == (State.REGISTERED, 1)
    assert [match.opponent for match in job.gate] == ["random", "discard-only"]
    with pytest.raises(RefusalError, match="has ended"):
        await jobs.cancel(job.id)


async def test_a_later_version_must_beat_the_current_one(trained, finish, built_ins):
    await built_ins.policies.add("p", weak().to_bytes())
    assert (await finish(await trained(strong()))).version == 2
    job = await finish(await trained(strong("no better")))
    assert job.state is State.REJECTED
    assert [match.passed for match in job.gate] == [True, True, False]
    assert "better than p@2" in job.detail


async def test_a_version_added_during_the_gate_must_be_beaten_too(
    trained, finish, built_ins, monkeypatch
):
    loop, addition = asyncio.get_running_loop(), strong("the operator's").to_bytes()

    def play_gate(*players):
        asyncio.run_coroutine_threadsafe(built_ins.policies.add("p", addition), loop).result()
        return gate.play_gate(*players)

    monkeypatch.setattr(shift, "play_gate", play_gate)
    job = await finish(await trained(strong()))
    assert (job.state, job.gate[-1].opponent) == (State.REJECTED, "p@1")


async def test_a_job_cancelled_during_its_gate_registers_nothing(jobs, trained, finish, built_ins):
    claim = await trained(strong())
    await jobs.cancel(claim.job.id)
    with pytest.raises(ClaimLostError):
        await finish(claim)
    assert not await built_ins.claims("p")


async def test_a_death_just_after_registering_registers_once(trained, finish, built_ins):
    claim = await trained(strong())
    await built_ins.policies.store.revise("p", lambda old: old.extended(strong(), "job 1"))
    assert (await finish(claim)).state is State.REGISTERED
    assert len((await built_ins.policies.lineage("p")).versions) == 1


async def test_a_name_that_an_identity_took_meanwhile_fails_the_job(redis, jobs, trained, finish):
    claim = await trained(strong())
    await IdentityStore(redis).add("P", "hash")
    job = await finish(claim)
    assert job.state is State.FAILED and "has that name" in job.detail
    assert await jobs.policy_file(job.id) == strong().to_bytes()


def test_the_curve_stays_small_and_forgets_what_a_death_undid():
    def point(step, event="progress"):
        return Report(event=event, progress=step / 2000, seconds=step, iterations=step, games=step)

    curve = []
    for step in range(1, 2001):
        curve = extended_curve(curve, point(step))
        if step % 400 == 0:
            curve = extended_curve(curve, point(step, "trial"))
    assert 150 < len(curve) <= 206
    assert sum(one.event == "trial" for one in curve) == 5
    resumed = extended_curve(curve, point(800, "trial"))
    assert resumed == [one for one in curve if one.iterations <= 800]
