"""A remote bot, on the SDK's own runner, that remembers all it sent and was told."""

import random
import time
from collections import Counter

from lost_cities.sdk.fault_proxy import FaultProxy
from lost_cities.sdk.python_bot import PythonPlayer
from lost_cities.sdk.runner import Runner
from lost_cities_engine import Phase
from lost_cities_engine.agents.lookup import built_in

GAMES_AT_ONCE = 2
THINKING_SECONDS = 0.2  # at most


class Witness(Runner):
    """Its dicts go by game and state version."""

    def __init__(self, name, token, link: FaultProxy):
        super().__init__(PythonPlayer(self._think), token, link.address, max_games=GAMES_AT_ONCE)
        self.name, self.link, self.hurried = name, link, False
        self.shown, self.sent, self.accepted = {}, {}, set()
        self.heard, self.ended, self.complaints = Counter(), {}, []
        self._agent = built_in("heuristic")
        self._hello.only_refusals = False  # acknowledgements are what it is here to note

    async def play(self):
        async for game in self.results():
            self.heard[game.game_id] += 1
            self.ended[game.game_id] = game.result

    def _think(self, view):
        if view.phase is Phase.CARD and not self.hurried:
            time.sleep(random.uniform(0, THINKING_SECONDS))
        return self._agent.decide([view])[0]

    def _read(self, update, minds, finish):
        for receipt in update.receipts:
            at = receipt.game_id, receipt.state_version
            if receipt.refusal:
                self.complaints.append(f"refused: {self.name}'s move at {at}: {receipt.message}")
            else:
                self.accepted.add(at)
        for turn in update.turns:
            at = turn.game_id, turn.state_version
            # The runner would send the move again, and so hide its loss from the record.
            if at in self.accepted:
                self.complaints.append(f"lost: {self.name} is asked again for its move at {at}")
            self.shown.setdefault(at, set()).add(turn.packed_view)
        super()._read(update, minds, finish)

    def _send(self, answers):
        self.sent |= {(one.game_id, one.view.version): one.actions for one in answers}
        super()._send(answers)
