"""Each feature through the interface that users call, at a usual size and at ten times that.

The rules are no preset, except where a feature needs the shipped policy. Times are by the wall
clock and include starting any process.
"""

import asyncio
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import aclosing
from functools import partial
from pathlib import Path

import httpx

from benchmarks.arena import NODE_BOT
from benchmarks.figure import Figure
from lost_cities.sdk import template
from lost_cities.sdk.connection import connect
from lost_cities.sdk.environment import env
from lost_cities.sdk.local_server import LocalServer
from lost_cities.sdk.python_bot import PythonPlayer
from lost_cities.sdk.runner import Runner
from lost_cities.v1 import lost_cities_pb2 as pb
from lost_cities.v1.lost_cities_pb2_grpc import LostCitiesStub
from lost_cities.wire.messages import rules_to_wire
from lost_cities_engine import Rules
from lost_cities_engine.agents.lookup import built_in
from lost_cities_engine.arena.play import play_games
from tests.support.servers import Client, cli, unique

RULES = Rules(n_colors=7, n_ranks=11, n_handshakes=2, hand_size=10, expedition_penalty=-30)
_RULES = f"--rules={RULES.name}"
_FIRST_LEGAL = PythonPlayer(lambda view: view.legal_actions()[0])


def in_python(games: int) -> None:
    list(play_games(_FIRST_LEGAL, built_in("heuristic"), RULES, games))


def pettingzoo(games: int) -> None:
    table = env(RULES)
    for _ in range(games):
        table.reset()
        for _agent in table.agent_iter():
            seen, _, over, _, _ = table.last()
            table.step(None if over else seen["action_mask"].argmax())


def match(*words: object) -> Callable[[int], object]:
    return lambda games: cli("match", *words, "--games", games)


def compare(games: int) -> None:
    terms = ("--max-games", games, "--tolerance", 0, "--alpha", 1e-9)
    assert cli("compare", "deep-cfr", "deep-cfr", *terms, check=False).returncode == 4


def unary(server: LocalServer, games: int) -> None:
    with connect(server.address) as channel:
        stub, config = LostCitiesStub(channel), rules_to_wire(RULES)
        for _ in range(games):
            request = pb.NewGameRequest(session_id=unique("s"), opponent="heuristic", config=config)
            seen = stub.NewGame(request)
            while not seen.terminal:
                move = pb.ApplyActionRequest(
                    session_id=seen.session_id,
                    action_id=seen.legal_actions.actions[0].id,
                    expected_state_version=seen.state_version,
                )
                seen = stub.ApplyAction(move).observation


def streamed(loop: asyncio.Runner, server: LocalServer, at_once: int, games: int) -> None:
    async def play() -> None:
        client = Client(server.address, server.issue(name := unique("sdk")))
        await client.match(name, "heuristic", games, rules_to_wire(RULES))
        runner = Runner(_FIRST_LEGAL, client.token, server.address, max_games=at_once)
        async with aclosing(runner.results()) as ends:
            for _ in range(games):
                await anext(ends)
        await client.channel.close()

    loop.run(play())


def tournament(server: LocalServer, games: int) -> None:
    plan = {"name": unique("cup"), "format": "round-robin", "games_per_pairing": games // 6}
    plan["entrants"] = ["deep-cfr", "heuristic", "random", "discard-only"]
    file = server.folder / "cup.toml"
    file.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in plan.items()))
    cli("tournament", "run", file, server=server)


def on_the_page(server: LocalServer, games: int) -> None:
    with httpx.Client(base_url=f"http://{server.web_address}") as web:
        for _ in range(games):
            table = web.post("/play", data={"rules": "six-colors"}).headers["location"]
            seen = web.get(f"{table}/position").json()
            while not seen["ending"]:
                version, action = seen["scenes"][-1]["version"], seen["offers"][0]["action"]
                seen = web.post(f"{table}/move", data={"version": version, "action": action}).json()


def features(
    loop: asyncio.Runner, server: LocalServer
) -> list[tuple[str, int, Callable[[int], object]]]:
    """Each with its usual number of games."""

    def file(games: int) -> Path:
        return server.folder / f"{games}.jsonl"

    def recorded(games: int) -> None:
        match("deep-cfr", "heuristic", "--rules=six-colors", "--records", file(games))(games)

    def served(games: int) -> None:
        cli("match", "heuristic", "random", _RULES, "--games", games, server=server)

    return [
        ("Python, a trivial bot", 1000, in_python),
        ("PettingZoo", 100, pettingzoo),
        ("match, two built-ins", 1000, match("heuristic", "random", _RULES)),
        ("match, the bot of `bot new`", 50, match(template.__file__, "heuristic", _RULES)),
        ("match, a Node bot on the bridge", 20, match(NODE_BOT, "heuristic", _RULES)),
        ("match --records, deep-cfr", 500, recorded),
        ("verify", 500, lambda games: cli("verify", file(games))),
        ("analyze, a file's last game", 500, lambda n: cli("analyze", file(n), "--game", n)),
        ("compare, deep-cfr", 200, compare),
        ("match --server, two built-ins", 200, served),
        ("tournament run, four built-ins", 300, partial(tournament, server)),
        ("Unary calls, one game at a time", 4, partial(unary, server)),
        ("The SDK's stream, one game at a time", 8, partial(streamed, loop, server, 1)),
        ("The SDK's stream, 256 games at once", 256, partial(streamed, loop, server, 256)),
        ("Play on the web page", 2, partial(on_the_page, server)),
    ]


def run() -> Iterator[Figure]:
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalServer(Path(folder), calls_per_second=10**6) as server,
        asyncio.Runner() as loop,
    ):
        for name, usual, work in features(loop, server):
            for games in (usual, 10 * usual):
                start = time.perf_counter()
                work(games)
                spent = 1000 * (time.perf_counter() - start)
                yield Figure(f"{name}: {games:,} games", spent / games, "ms a game")
