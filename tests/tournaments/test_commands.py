import csv
import json
import os
import stat

import psutil

from lost_cities_engine.game.record import Record
from tests.support.servers import cli, unique
from tests.support.waiting import have_ended, wait_until


def plan_file(folder, name, entrants, more=""):
    file = folder / "cup.toml"
    lines = f'name = "{name}"\nformat = "round-robin"\ngames_per_pairing = 2\n'
    file.write_text(f"{lines}entrants = {json.dumps(entrants)}\n{more}")
    return file


def test_built_ins_need_no_server(tmp_path):
    file, records = plan_file(tmp_path, "t", ["random", "heuristic"]), tmp_path / "games.jsonl"
    env = {name: value for name, value in os.environ.items() if "LOST_CITIES" not in name}
    done = cli("tournament", "run", file, "--json", "--records", records, env=env)
    best, worst = json.loads(done.stdout)["standings"]
    assert (best["name"], best["games"], worst["name"]) == ("heuristic", 2, "random")
    assert best["adjusted_margin"] == -worst["adjusted_margin"] != 0
    assert len(list(map(Record.from_json, records.read_text().splitlines()))) == 2


def test_from_a_spreadsheet_to_exported_standings(server, tmp_path):
    def tournament(*args, **options):
        return cli("tournament", *args, server=server, **options)

    team, name = unique("=SUM(1;2)"), unique("[b]Cup")
    teams, tokens = tmp_path / "teams.csv", tmp_path / "tokens.csv"
    teams.write_text(f"Team,Mail\n{team},a@example.org\nrandom,\n")
    refused = tournament("enrol", teams, "--out", tokens, check=False)
    assert "teams.csv: line 3: 'random'" in refused.stderr
    assert not tokens.exists()
    teams.write_text(f"Team,Mail\n{team},a@example.org\n")
    tournament("enrol", teams, "--out", tokens)
    (row,) = csv.DictReader(tokens.read_text("utf-8-sig").splitlines())
    assert (row["Team"], row["Mail"]) == (f"'{team}", "a@example.org")
    assert stat.S_IMODE(tokens.stat().st_mode) == 0o600
    assert "exists" in tournament("enrol", teams, "--out", tokens, check=False).stderr
    again = json.loads(tournament("enrol", teams, "--json").stdout)
    assert again["teams"] == [{"name": team, "token": None}]

    more = 'entrants_file = "teams.csv"\n[clock]\njoin_seconds = 0'
    file = plan_file(tmp_path, name, ["random"], more)
    assert "offline" in tournament("check", file).stdout
    assert name in tournament("run", file).stdout
    assert tournament("games", name, "--forfeits").stdout.count("stayed offline") == 2
    assert "2 void" in tournament("void", name, "--no-shows").stdout
    assert "Each row's score" in tournament("standings", name, "--crosstable").stdout
    tournament("export", name, "--out", tmp_path / "table.CSV")
    rows = csv.DictReader((tmp_path / "table.CSV").read_text("utf-8-sig").splitlines())
    assert {row["name"] for row in rows} == {"random", f"'{team}"}
    exported = json.loads(tournament("export", name, "--format", "json").stdout)
    assert exported["tournament"]["voided"] == 2
    assert name in tournament("list", token=row["token"]).stdout


def test_the_servers_objection_names_the_file_and_key(server, tmp_path):
    file = plan_file(tmp_path, "t", ["random", "heuristc"])
    done = cli("tournament", "run", file, server=server, check=False)
    assert done.returncode == 1
    assert "cup.toml: entrants: 'heuristc' is no identity" in done.stderr


def test_the_ladder_is_shown_and_a_killed_server_leaves_no_child(own_server):
    assert "no ladder yet" in cli("ladder", "show", server=own_server).stdout
    cli("ladder", "start", "--clock", 1, 5, server=own_server)
    wait_until(lambda: "1500 ± 0" in cli("ladder", "show", server=own_server).stdout)
    assert "1500 ± 0" in cli("ladder", "history", "heuristic", server=own_server).stdout
    children = psutil.Process(own_server.pid).children()
    children = [child for child in children if "multiprocessing" in " ".join(child.cmdline())]
    own_server.kill()
    assert children
    wait_until(lambda: have_ended(children))
    assert "resource_tracker" not in own_server.log.read_text()
