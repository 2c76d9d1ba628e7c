"""Replay the golden games, then point the outside clients at a real server."""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from lost_cities.sdk.local_server import LocalServer
from lost_cities_engine import GameState, Rules

checks = Path(sys.argv[1])
with gzip.open(checks / "golden-games.jsonl.gz") as lines:
    games = [json.loads(line) for line in lines]
for game in games:
    state = GameState.from_deal(Rules(**game["config"]), game["hands"], game["deck"])
    for step in game["steps"]:
        assert (state.current_player, state.legal_actions()) == (step["player"], step["legal"])
        state.push(step["action"])
        assert [state.score(0), state.score(1)] == step["scores"]
    assert state.terminal
    assert [state.score(0), state.score(1)] == game["final"]
print(f"{len(games)} golden games replay", flush=True)

with tempfile.TemporaryDirectory() as folder, LocalServer(Path(folder)) as server:
    subprocess.run([sys.executable, checks / "wire_check.py", server.address], check=True)
    spar = [sys.executable, checks / "spar.py", server.address, "deep-cfr", "--pairs", "20"]
    subprocess.run(spar, check=True)
