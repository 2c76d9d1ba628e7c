"""What a user would see of the stored samples, as JSON values."""

import hashlib
import json

from lost_cities.v1.lost_cities_pb2 import SessionRef
from lost_cities_engine import GameState, View
from lost_cities_engine.agents.neural import NeuralAgent
from lost_cities_engine.game.record import Record
from lost_cities_engine.policy.file import PolicyFile
from tests.support.servers import Client, cli


def read_files(folder):
    state = GameState.from_bytes((folder / "state.bin").read_bytes())
    view = View.from_bytes((folder / "view.bin").read_bytes())
    record = Record.from_json((folder / "record.json").read_text())
    record.verify()
    policy = PolicyFile.load(folder / "policy.safetensors")
    return {
        "state": repr((state.hand(0), state.hand(1), state.deck, state.past_actions())),
        "view": repr((view.hand, view.unseen, view.piles, view.legal_actions())),
        "record": repr((record.players, record.result.scores, record.notes)),
        "policy": [NeuralAgent(policy)(view), round(float(policy.critic.values([state])[0]))],
    }


async def read_server(server, token):
    def shown(*command):
        return json.loads(cli(*command, "--json", server=server).stdout)

    def records(player):
        lines = cli("records", "--player", player, server=server, token=token).stdout.splitlines()
        games = [(r.game_id, r.order, r.actions, r.notes) for r in map(Record.from_json, lines)]
        return [len(games), hashlib.sha256(repr(games).encode()).hexdigest()]

    ann = Client(server.address, token)
    table = await ann.games.GetObservation(SessionRef(session_id="table"))
    turn = await (await ann.stream()).turn()
    await ann.channel.close()
    return {
        "table": " ".join(card.label for card in table.hand),
        "live game": [turn.game_id, " ".join(card.label for card in turn.observation.hand)],
        "records": [records("ann"), records("house")],
        "standings": [
            [row["name"], row["games"], row["wins"], round(row["adjusted_margin"], 3)]
            for row in shown("tournament", "standings", "cup")["standings"]
        ],
        "ladder": [[r["name"], r["games"]] for r in shown("ladder", "show")["ratings"]],
        "job": shown("job", "show", 1)["state"],
        "policy plays": shown("match", "house@1", "random", "--games", 2, "--seed", 1)["games"],
    }
