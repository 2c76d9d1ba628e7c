import json
import subprocess
import sys

import pytest

from lost_cities_engine.game.record import Record
from tests.support.servers import cli, unique


def test_a_bot_in_another_process_plays_a_served_match(server, tmp_path):
    name, file = unique("cli"), tmp_path / "my_bot.py"
    cli("bot", "new", file)
    token = json.loads(cli("token", "issue", name, "--json", server=server).stdout)["token"]
    command = [sys.executable, "-m", "lost_cities", "bot", "run", file, "--games", "20", "--json"]
    command += ["--server", server.address, "--token", token, "--version", "v1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as bot:
        match = cli("match", name, "random", "--games", 20, "--json", server=server, token=token)
        heard = [json.loads(line) for line in bot.stdout]
    summary = json.loads(match.stdout)
    assert bot.returncode == 0
    assert summary["games"] == len(heard) == 20
    assert summary["win_rate"] > 0.5

    lines = cli("records", "--player", name, server=server).stdout.splitlines()
    records = [Record.from_json(line) for line in lines]
    assert [record.game_id for record in records] == [game["game_id"] for game in heard]
    assert sum(record.players[0] == f"{name}@v1" for record in records) == 10


def test_tokens_are_listed_rotated_and_revoked(server):
    name = unique("[bold]team</b>")
    first = cli("token", "issue", name, server=server).stdout.strip()
    second = cli("token", "rotate", name, server=server).stdout.strip()
    match = ("match", "random", "random", "--games", 1)
    assert "unknown" in cli(*match, server=server, token=first, check=False).stderr
    cli(*match, server=server, token=second)
    cli("token", "revoke", name, server=server)
    assert "revoked" in cli(*match, server=server, token=second, check=False).stderr
    (row,) = (row for row in cli("token", "list", server=server).stdout.split("\n") if name in row)
    assert "revoked" in row


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (("token", "list", "--server", "127.0.0.1:1"), "cannot reach a server"),
        (("token", "list", "--token", "é"), "not a token"),
        (("bot", "run", "random", "--token", ""), "needs a token"),
        (("token", "issue", "\udcff"), "not valid text"),
        (("serve", "--listen", "nowhere"), "not HOST:PORT"),
        (("serve", "--redis-url", "http://x"), "Redis URL"),
        (("serve", "--redis-url", "redis://127.0.0.1:1"), "cannot use Redis"),
    ],
)
def test_bad_input_gets_one_line(args, cause):
    done = cli(*args, check=False)
    assert done.returncode == 1
    assert cause in done.stderr
    assert done.stderr.count("\n") == 1
