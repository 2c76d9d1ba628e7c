"""`make demo`: a server, a bot in another process, and a refereed match between it and a built-in.

Each step is a command that you could type yourself.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from lost_cities.sdk.local_server import LocalServer

PROGRAM = [sys.executable, "-m", "lost_cities"]


def show(command: str) -> list[str]:
    print(f"\n$ lost-cities {command}", flush=True)
    return [*PROGRAM, *shlex.split(command)]


def run(command: str) -> None:
    subprocess.run(show(command), check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, LocalServer(Path(folder, "data")) as server:
        os.chdir(folder)
        os.environ["LOST_CITIES_SERVER"] = server.address
        os.environ["LOST_CITIES_TOKEN"] = server.operator_token
        print(f"A referee is serving on {server.address}, with a Redis of its own.")
        run("bot new my_bot.py")
        token = subprocess.check_output(show("token issue my-bot"), text=True).strip()
        bot = subprocess.Popen(
            show("bot run my_bot.py --at-once 4"), env=os.environ | {"LOST_CITIES_TOKEN": token}
        )
        try:
            run("match my-bot heuristic --games 10 --server --records games.jsonl")
            run("verify games.jsonl")
        finally:
            bot.terminate()
            bot.wait()


if __name__ == "__main__":
    main()
