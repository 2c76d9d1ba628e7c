"""The servers that ours is measured against: an echo, and a textbook referee.

`python -m benchmarks.support.baselines REDIS_URL` prints its port and serves. ApplyAction is the
textbook one: WATCH and MULTI around each move, and an observation from the generated classes.
GetObservation is the echo. Both get our engine and our event loop, and check no token.
"""

import asyncio
import sys

import grpc
import uvloop
from redis.asyncio import Redis

from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities.v1 import lost_cities_pb2_grpc as services
from lost_cities_engine import GameState, Rules
from tests.support.plain_wire import plain_observation


class Baseline(services.LostCitiesServicer):
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def GetObservation(self, request, context) -> pb.GameObservation:
        return pb.GameObservation(session_id=request.session_id)

    async def NewGame(self, request, context) -> pb.GameObservation:
        state = GameState.deal(Rules())
        await self._redis.set(f"textbook:{request.session_id}", state.to_bytes(), ex=600)
        return plain_observation(state.view(0), request.session_id)

    async def ApplyAction(self, request, context) -> pb.StepResult:
        key = f"textbook:{request.session_id}"
        async with self._redis.pipeline() as pipe:
            await pipe.watch(key)
            state = GameState.from_bytes(await pipe.get(key))
            if state.version != request.expected_state_version:
                await context.abort(grpc.StatusCode.FAILED_PRECONDITION, "stale")
            state.push(request.action_id)
            pipe.multi()
            pipe.set(key, state.to_bytes(), ex=600)
            await pipe.execute()
        observation = plain_observation(state.view(state.current_player), request.session_id)
        return pb.StepResult(observation=observation, terminal=state.terminal)


async def serve(url: str) -> None:
    server = grpc.aio.server()
    services.add_LostCitiesServicer_to_server(Baseline(Redis.from_url(url)), server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(port, flush=True)
    await asyncio.to_thread(sys.stdin.read)  # until the benchmark closes the pipe, or dies
    await server.stop(0)


if __name__ == "__main__":
    uvloop.run(serve(sys.argv[1]))
