"""Orders of events that the harness meets too seldom to rely on."""

import asyncio

from lost_cities.matches.rulings import RESCUE_MS
from lost_cities.store import keys
from lost_cities.store.connection import connect
from lost_cities.store.own_redis import own_redis_url
from tests.support.servers import plain_move, redis_of, refused, replica_of, unique
from tests.support.waiting import eventually


async def test_copies_of_one_move_are_written_once(own_server, dial):
    ann = dial(own_server, own_server.issue("ann"))
    await ann.match("ann", "random")
    stream = await ann.stream()
    move = plain_move(await stream.turn(), note="n" * 1000)
    with redis_of(own_server) as redis:
        before = redis.info()["total_net_input_bytes"]
        await stream.send(*[move] * 2000)
        assert not any([(await stream.next(stream.receipts)).refusal for _ in range(2000)])
        assert redis.info()["total_net_input_bytes"] - before < 500_000


async def test_a_late_hello_from_the_same_process_does_not_send_it_away(server, dial):
    ann = dial(server, server.issue(unique("ann")))
    live, _late = await ann.stream(instance="one"), await ann.stream(instance="one")
    with refused("UNAVAILABLE"):
        await live.turn()


async def test_a_task_can_be_cancelled_at_any_step_of_a_redis_call(server):
    async def read_on(redis, going):
        while going:
            await redis.get("nothing")

    async with connect(own_redis_url(server.folder)) as redis:
        for steps in range(40):
            await redis.ping()  # so that the task need not connect
            task = asyncio.create_task(read_on(redis, going := [True]))
            for _ in range(steps):
                await asyncio.sleep(0)
            task.cancel()
            going.clear()
            await asyncio.wait([task])
            assert task.cancelled()


async def test_a_dead_servers_built_ins_play_on_while_the_clocks_are_held(
    own_server, dial, tmp_path
):
    with replica_of(own_server, tmp_path / "replica") as replica, redis_of(own_server) as redis:
        doomed = dial(replica, replica.operator_token)
        match = await doomed.match("heuristic", "heuristic", 512)

        async def started():
            return (await doomed.status(match)).started

        await eventually(started)
        replica.kill()
        killed_at = int(redis.hget(keys.CLOCK, "now"))
        assert len(await dial(own_server).finished(match)) == 512
        assert int(redis.hget(keys.CLOCK, "now")) - killed_at < RESCUE_MS
