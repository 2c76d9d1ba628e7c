"""`python -m tests.formats.make FOLDER` writes a sample of every stored format.

Run it for a new folder when a format's version changes. Earlier folders are never rewritten.
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

from lost_cities.sdk.local_server import LocalServer
from lost_cities.v1.lost_cities_pb2 import NewGameRequest
from lost_cities_engine import Rules
from tests.formats.readings import read_files, read_server
from tests.support.rule_sets import finished_game
from tests.support.servers import Client, cli, plain_move, redis_of
from tests.support.waiting import eventually

CUP = """
name = "cup"
format = "swiss"
games_per_pairing = 4
entrants = ["house", "heuristic", "random"]
"""


async def fill(server, folder):
    token = server.issue("ann")
    ann = Client(server.address, token)
    cli("policy", "add", "house", folder / "policy.safetensors", server=server)
    cli("job", "submit", "next", "--iterations", 1, server=server)
    (server.folder / "cup.toml").write_text(CUP)
    cli("tournament", "run", server.folder / "cup.toml", server=server)
    cli("ladder", "start", "--games-per-hour", 3600, server=server)

    async def rated():
        return json.loads(cli("ladder", "show", "--json", server=server).stdout)["games"]

    await eventually(rated)
    cli("ladder", "stop", server=server)
    await asyncio.sleep(15)  # for the last games to be rated

    await ann.games.NewGame(NewGameRequest(session_id="table"))
    redis_of(server).persist("lc:session:ann\ntable")
    stream = await ann.stream()
    await ann.match("ann", "random", 2, move_seconds=3600)
    await stream.move(plain_move(await stream.turn(), note="a note"))
    await stream.play_out()
    await stream.turn()  # the second game stays live
    (folder / "record.json").write_text(
        cli("records", "--player", "ann", server=server, token=token).stdout
    )
    cli("backup", folder / "arena.rdb", "--data-dir", server.folder)
    return {"token": token, "server": await read_server(server, token)}


def main(folder):
    folder.mkdir(exist_ok=True)
    state = finished_game(Rules(), 1).at(61)
    (folder / "state.bin").write_bytes(state.to_bytes())
    (folder / "view.bin").write_bytes(state.view(0).to_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        small = ("--iterations", 2, "--set", "width=16", "--set", "blocks=1")
        cli("train", *small, "--out", folder / "policy.safetensors", "--run-dir", f"{scratch}/run")
        with LocalServer(Path(scratch, "data")) as server:
            expected = asyncio.run(fill(server, folder))
    expected["files"] = read_files(folder)
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
