"""The items that need a server: real games, with the bot's link and the server itself failing."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from lost_cities.sdk.check.entrant import Entrant
from lost_cities.sdk.check.finding import Finding
from lost_cities.sdk.check.sparring import Partner
from lost_cities.sdk.connection import connect
from lost_cities.sdk.fault_proxy import FaultProxy
from lost_cities.sdk.local_server import LocalServer
from lost_cities.v1 import matches_pb2 as pb
from lost_cities.v1.lost_cities_pb2 import SessionRef
from lost_cities.v1.lost_cities_pb2_grpc import LostCitiesStub
from lost_cities.v1.matches_pb2_grpc import MatchesStub
from lost_cities.wire.messages import rules_to_wire
from lost_cities_engine import InputError, Rules
from lost_cities_engine.game.record import Record
from lost_cities_engine.game.result import Reason

RECOVERY_SECONDS = 10  # each game's bank: all that its faults may cost the bot
_GAME_SECONDS = 10  # once a slow bot has been through the faults, its opponent resigns
_STEP_SECONDS = 1  # the longest wait for the best moment; then a fault comes anyway
_POLL_SECONDS = 0.003
_TURN_BYTES = 64  # more than a receipt, and less than any turn
_PARTNER = "sparring-partner"


class _Table:
    """One drill game. Each fault takes the partner's turn, and strikes around the bot's."""

    def __init__(self, server: LocalServer, proxy: FaultProxy, partner: Partner) -> None:
        self._server, self._proxy, self._partner = server, proxy, partner

    def no_fault(self) -> None:
        self._partner.take_turn()

    def drop_reply(self) -> None:
        """The bot's move is stored, and it never hears so."""
        version, replies = self._catch_move(), self._proxy.replies
        dropped = replies.dropped
        replies.drop()
        self._proxy.requests.release()
        _briefly_await(lambda: self._partner.look().state_version > version)
        _briefly_await(lambda: replies.dropped > dropped)
        self._proxy.cut()

    def drop_turn(self) -> None:
        """The bot is never told that it is to move."""
        replies = self._proxy.replies
        dropped = replies.dropped
        replies.drop()
        self._partner.take_turn()
        _briefly_await(lambda: replies.dropped > dropped + _TURN_BYTES)
        self._proxy.cut()

    def cut_while_waiting(self) -> None:
        self._proxy.cut()
        self._partner.take_turn()

    def cut_while_moving(self) -> None:
        self._catch_move()
        self._proxy.cut()

    def restart(self) -> None:
        self._catch_move()
        self._server.kill()
        self._proxy.cut()
        self._server.start()

    def _catch_move(self) -> int:
        """Let the bot see its turn, and hold back whatever it answers."""
        requests, replies = self._proxy.requests, self._proxy.replies
        requests.hold()
        asked, told = requests.arrived, replies.passed
        version = self._partner.take_turn()
        _briefly_await(lambda: replies.passed > told + _TURN_BYTES and requests.arrived > asked)
        return version


_Step = Callable[[_Table], None]
_PLAIN_GAME = "a game on a server"
# What each item does in the partner's first turns, and what a pass shows.
_DRILLS: dict[str, tuple[Sequence[_Step], str]] = {
    _PLAIN_GAME: ((), "connected and played"),
    "dropped replies": (
        (_Table.drop_reply, _Table.no_fault, _Table.drop_turn),
        "played on after a lost receipt and a lost turn",
    ),
    "cut streams": (
        (_Table.cut_while_waiting, _Table.no_fault, _Table.cut_while_moving),
        "played on after cuts while waiting and while moving",
    ),
    "a server restart": ((_Table.restart,), "played on after the server was killed in mid-move"),
}
ITEMS = tuple(_DRILLS)


def drill(
    command: Sequence[str], rules: Rules, move_time: float, recovery: float = RECOVERY_SECONDS
) -> Iterator[Finding]:
    """One finding for each of ITEMS. The command runs a bot that speaks gRPC."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="lost-cities-check-")))
        try:
            server = stack.enter_context(LocalServer(folder, log_level="warning"))
        except InputError as error:
            yield from (Finding(name, False, str(error)) for name in ITEMS)
            return
        clock = pb.ClockConfig(move_seconds=move_time, bank_seconds=recovery)
        proxy = stack.enter_context(FaultProxy(server.address, grpc=True))
        items = list(ITEMS)
        while items:
            # A bot that has failed is started afresh, as a new identity, for the items left.
            name = f"bot-{len(ITEMS) - len(items) + 1}"
            entry = _Entry(server, proxy, name, command, rules, clock)
            with closing(entry.entrant):
                while items and (finding := entry.play(items.pop(0))).passed:
                    yield finding
            if not finding.passed:
                yield finding
                if finding.name == _PLAIN_GAME:
                    yield from (Finding(item, None, f"it needs {_PLAIN_GAME}") for item in items)
                    return


class _Entry:
    """One run of the bot's process."""

    def __init__(
        self,
        server: LocalServer,
        proxy: FaultProxy,
        name: str,
        command: Sequence[str],
        rules: Rules,
        clock: pb.ClockConfig,
    ) -> None:
        self._server, self._proxy = server, proxy
        partner = f"{_PARTNER}-of-{name}"
        self._token, self._partner_token = server.issue(name), server.issue(partner)
        self._request = pb.CreateMatchRequest(
            first=partner, second=name, games=1, config=rules_to_wire(rules), clock=clock
        )
        self.entrant = Entrant(command, proxy.address, self._token, server.folder / "bot.log")

    def play(self, item: str) -> Finding:
        steps, success = _DRILLS[item]
        address = self._server.address
        with connect(address, self._server.operator_token) as channel:
            game_id = f"{MatchesStub(channel).CreateMatch(self._request).match_id}-0"
        with connect(address, self._partner_token) as channel:
            partner = Partner(channel, game_id)
            while not partner.game_has_started():
                if (code := self.entrant.exit_code) is not None:
                    cause = f"it exited with code {code} before its game began"
                    return Finding(item, False, cause + self.entrant.last_words())
            completed = self._spar(partner, [_Table.no_fault, *steps, _Table.no_fault])
        record = self._record(game_id)
        if record.result.forfeited and record.result.winner == 0:
            note = record.notes.get(len(record.actions))
            cause = f": it {note}" if note else self.entrant.last_words()
            return Finding(item, False, record.result.detail + cause, record)
        if not completed:
            return Finding(item, None, "the game ended before its faults were through")
        return Finding(item, True, success)

    def _spar(self, partner: Partner, steps: list[_Step]) -> bool:
        """Play until the game ends or the bot exits. Whether the bot came through every step."""
        table, started = _Table(self._server, self._proxy, partner), time.monotonic()
        while not (seen := partner.look()).HasField("result") and self.entrant.exit_code is None:
            if not seen.legal_actions.actions:
                time.sleep(_POLL_SECONDS)
            elif steps:
                steps.pop(0)(table)
            elif time.monotonic() - started > _GAME_SECONDS:
                partner.resign()
            else:
                partner.take_turn()
        return not steps

    def _record(self, game_id: str) -> Record:
        """As the bot may read it. A game that is still live is one whose bot has exited."""
        with connect(self._server.address, self._token) as channel:
            games, ref = LostCitiesStub(channel), SessionRef(session_id=game_id)
            abandoned = not games.GetObservation(ref).HasField("result")
            games.EndSession(ref)
            text = MatchesStub(channel).GetRecord(pb.RecordRef(game_id=game_id)).json
        record = Record.from_json(text)
        if not abandoned:
            return record
        detail = f"at move {len(record.actions) + 1}, it exited with code {self.entrant.exit_code}"
        return replace(record, result=replace(record.result, reason=Reason.CRASHED, detail=detail))


def _briefly_await(condition: Callable[[], bool]) -> None:
    give_up = time.monotonic() + _STEP_SECONDS
    while not condition() and time.monotonic() < give_up:
        time.sleep(_POLL_SECONDS)
