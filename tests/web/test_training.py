import re

from msgspec.structs import replace

from lost_cities.store.connection import connect
from lost_cities.store.jobs import GateMatch, JobStore, State, Terms
from lost_cities.store.own_redis import own_redis_url
from lost_cities_engine import Rules
from lost_cities_engine.deep_cfr.report import Report
from tests.web.helpers import events


async def test_a_jobs_curve_and_verdict_arrive_as_a_worker_writes_them(own_server, visit):
    operator = await visit(own_server, own_server.operator_token)
    terms = Terms(name="next", minutes=2.5, iterations=None, rules=(Rules(),), workers=1, seed=1)
    curve = [
        Report(event="trial", progress=1, seconds=1, iterations=1, games=games, against_best=margin)
        for games, margin in ((0, -10), (5_000, 5), (10_000, 10))
    ]
    gate = GateMatch("random", 500, 1, 90, 4, True), GateMatch("next@1", 500, 0.5, 0.4, 1.2, False)
    async with connect(own_redis_url(own_server.folder)) as redis:
        job = await JobStore(redis).add(terms)
        async with operator.stream("GET", f"/training/{job.id}/feed") as feed:
            updates = events(feed)
            assert "Nothing measured yet" in await anext(updates)
            judged = replace(job, state=State.REJECTED, gate=gate, detail="no better than <next@1>")
            await JobStore(redis).revise(job.id, lambda *_: judged, curve=curve)
            while "rejected" not in (shown := await anext(updates)):
                pass
    assert re.findall(r'points="(.*?)"', shown) == ["0.0,100.0 50.0,25.0 100.0,0.0"]
    assert re.findall(r'class="state (\w+)"', shown) == ["rejected", "passed", "failed"]
    assert "+0.4 <small>±1.2" in shown
    assert "no better than &lt;next@1&gt;" in (await operator.get("/training")).text
    assert "no better" not in (await (await visit(own_server)).get("/training")).text
