import codecs
import csv
from pathlib import Path

import pytest

from lost_cities.cli.sheets import csv_bytes, read_roster
from lost_cities.cli.tournament_file import read_plan
from lost_cities_engine import InputError

EXAMPLES = Path(__file__).parents[2] / "examples"
LEAST = 'name = "t"\nformat = "round-robin"\ngames_per_pairing = 2\nentrants = ["a", "b", "c"]\n'


def saved(folder, contents, name="file"):
    (folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return folder / name


@pytest.mark.parametrize(
    "text",
    [
        'name\n"A, B"\nZoë\n',
        '\ufeffTeam Name;Mail\r\nA, B;a@example.org\r\n;\r\nZoë;"two\r\nlines"\r\n',
        "sep=;\nNo;BOT\n1;A, B\n2;Zoë",
        'Teams,,\n,,\n,team,mail\n," A,\u00a0B ",\n,Zoe\u0308,z\n',
        "Sign-ups, 2027\r\rmail\tentrant\ra\tA, B\rmail\tentrant\rz\tZoë\r",
    ],
)
def test_a_roster_is_read_however_it_was_saved(tmp_path, text):
    assert [team.name for team in read_roster(saved(tmp_path, text)).teams] == ["A, B", "Zoë"]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("alpha\nbeta\n", "no column is headed name or team"),
        ("team,name\na,Ada\n", "line 1: both 'team' and 'name'"),
        ("name\na\n\nA\n", "line 4: 'A' is on line 2 too"),
        ("name,mail\n,a@example.org\n", "line 2: it has no name"),
        ("name,mail\nA, B,a@example.org\n", "line 2: it has more cells"),
        ('name\na\n"b\nc\n', "line 3: a quoted cell"),
        ("Teams\nname\na\n", "line 2: 'name' looks like a second header"),
        ("name\n", "no teams"),
        ("name\nZoë\n".encode("cp1252"), "CSV UTF-8"),
        ("name\nZoe\n".encode("utf-16-le"), "CSV UTF-8"),
        pytest.param("name\n" + "a" * 2**20, "too large", id="large"),
    ],
)
def test_a_mistake_in_a_roster_is_named(tmp_path, contents, cause):
    with pytest.raises(InputError, match=cause):
        read_roster(saved(tmp_path, contents))


def test_exported_text_is_never_a_formula_and_numbers_stay_numbers():
    data = csv_bytes(["=head"], [["=1+1", "+1", "-1", "@a", " =1", "a=1", 'é,"', -1.5, None]])
    assert data.startswith(codecs.BOM_UTF8)
    assert list(csv.reader(data.decode("utf-8-sig").splitlines())) == [
        ["'=head"],
        ["'=1+1", "'+1", "'-1", "'@a", "' =1", "a=1", 'é,"', "-1.5", ""],
    ]


def test_text_is_safe_where_semicolons_split_cells_and_comes_back_unchanged(tmp_path):
    names = ["a;=1+1", 'b;"@c', "=d", "'e"]
    data = csv_bytes(["name", "token"], [[name, "t"] for name in names])
    rows = csv.reader(data.decode("utf-8-sig").splitlines(), delimiter=";")
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row)
    assert [team.name for team in read_roster(saved(tmp_path, data)).teams] == names


def test_the_examples_work_together(tmp_path):
    text = (EXAMPLES / "tournament.toml").read_text().replace("# entrants_file", "entrants_file")
    saved(tmp_path, (EXAMPLES / "teams.csv").read_bytes(), "teams.csv")
    plan = read_plan(saved(tmp_path, text))
    assert plan.entrants[3:] == ["random", "Handshakers", "Veni, Vidi, Discard", "Équipe Éclair"]
    assert (plan.games_per_pairing, plan.clock.join_seconds) == (100, 900)


def test_a_plan_is_read_however_it_was_typed(tmp_path):
    typed = LEAST.replace("round-robin", "Round Robin").replace("games_per_", "Games-Per-")
    typed = "\ufeff" + typed.replace("\n", "\r\n") + 'rules = "Classic"'
    assert read_plan(saved(tmp_path, typed)) == read_plan(saved(tmp_path, LEAST))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LEAST + "oops", r"line 5|end of document"),
        (LEAST.replace('"t"', "t"), "line 1"),
        (LEAST.replace("entrants", "entrant"), "entrant: there is no such key; did you mean"),
        (LEAST.replace("games_per_pairing = 2", ""), "games_per_pairing: this key is missing"),
        (LEAST.replace("= 2", "= 3"), "games_per_pairing: give an even number"),
        (LEAST.replace("= 2", "= -2"), "games_per_pairing: give an even number"),
        (LEAST.replace("= 2", '= "many"'), "games_per_pairing: give a whole number"),
        (LEAST.replace("round-robin", "knockout"), "format: choose round-robin, gauntlet, swiss"),
        (LEAST.replace('"c"', '"a "'), "entrants: 'a' is listed twice"),
        (LEAST.replace(', "b", "c"', ""), "entrants: a tournament has 2 to"),
        (LEAST.replace('"c"', str(list(map(str, range(200))))[1:-1]), "entrants: that makes"),
        (LEAST + "rounds = 2", "rounds: only a Swiss"),
        (
            LEAST.replace("round-robin", "swiss") + "rounds = 4",
            "rounds: 3 entrants can play 1 to 3",
        ),
        (LEAST.replace("round-robin", "gauntlet") + 'challengers = ["z"]', "challengers: 'z'"),
        (LEAST + "move_seconds = 1", r"move_seconds: .* under \[clock\]"),
        ("[clock]\n" + LEAST, "clock.name: .* above the first"),
        (LEAST + "[rules]\nn_colors = 99", "rules: n_colors must be"),
        (LEAST + 'entrants_file = "nowhere.csv"', "cannot read .*nowhere.csv"),
        pytest.param("a = " + "[" * 100_000, "nested|nesting", id="deep"),
    ],
)
def test_a_mistake_in_a_plan_is_named_by_its_line_or_key(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_plan(saved(tmp_path, text))
