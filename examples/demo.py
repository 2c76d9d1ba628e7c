"""`make demo`: a bot in another process plays a refereed match, and then a small tournament.

Each step is a command that you could type yourself.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lost_cities.sdk.local_server import LocalServer

PROGRAM = [sys.executable, "-m", "lost_cities"]
TOURNAMENT = """\
name = "Demo cup"
format = "round-robin"
games_per_pairing = 20
entrants = ["my-bot", "deep-cfr", "heuristic", "random"]
"""


def show(command: str) -> list[str]:
    print(f"\n$ lost-cities {command}", flush=True)
    return [*PROGRAM, *shlex.split(command)]


def run(command: str) -> None:
    subprocess.run(show(command), check=True)


@contextmanager
def running(command: str, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(show(command), **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, LocalServer(Path(folder, "data")) as server:
        os.chdir(folder)
        os.environ["LOST_CITIES_SERVER"] = server.address
        os.environ["LOST_CITIES_TOKEN"] = server.operator_token
        print(f"A referee is serving on {server.address}, with a Redis of its own.")
        run("bot new my_bot.py")
        token = subprocess.check_output(show("token issue my-bot"), text=True).strip()
        as_bot = os.environ | {"LOST_CITIES_TOKEN": token}
        with running("bot run my_bot.py --at-once 4 --games 10", env=as_bot) as bot:
            run("match my-bot heuristic --games 10 --server --records games.jsonl")
            bot.wait()
        run("verify games.jsonl")
        Path("cup.toml").write_text(TOURNAMENT)
        with running("bot run my_bot.py --at-once 8", env=as_bot, stdout=subprocess.DEVNULL):
            run("tournament run cup.toml")


if __name__ == "__main__":
    main()
