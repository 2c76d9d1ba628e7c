"""The record of a finished game: one line of JSON that replays to its result."""

import msgspec

from lost_cities_engine.game.cards import Card
from lost_cities_engine.game.deal import deal_from_secret, deal_hash
from lost_cities_engine.game.errors import IllegalActionError, InputError
from lost_cities_engine.game.result import Reason, Result
from lost_cities_engine.game.rules import Rules
from lost_cities_engine.game.state import GameState

RECORD_FORMAT = 1


class Record(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Recorded games always follow the stall rule. Pairs are indexed by seat."""

    format: int
    game_id: str
    players: tuple[str, str]
    rules: Rules
    order: tuple[Card, ...]
    actions: tuple[int, ...]
    result: Result
    secret: str | None = None
    deal_hash: str | None = None
    notes: dict[int, str] = {}  # by the index of the action that they explain

    @classmethod
    def of(
        cls,
        state: GameState,
        game_id: str,
        players: tuple[str, str],
        result: Result,
        secret: bytes | None = None,
        notes: dict[int, str] | None = None,
    ) -> "Record":
        return cls(
            format=RECORD_FORMAT,
            game_id=game_id,
            players=players,
            rules=state.rules,
            order=state.order,
            actions=tuple(state.past_actions()),
            result=result,
            secret=secret.hex() if secret else None,
            deal_hash=deal_hash(state.rules, game_id, secret) if secret else None,
            notes=notes or {},
        )

    @classmethod
    def from_json(cls, text: str | bytes) -> "Record":
        try:
            version = msgspec.json.decode(text, type=_Versioned).format
            if version != RECORD_FORMAT:
                raise InputError(
                    f"this record has format version {version}; this release reads {RECORD_FORMAT}"
                )
            return msgspec.json.decode(text, type=cls)
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            raise InputError(f"not a game record: {error}") from None

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    def replay(self) -> GameState:
        """The final position; `at` on it gives any earlier one."""
        state = GameState.from_order(self.rules, self.order, stall_rule=True)
        try:
            for action in self.actions:
                state.push(action)
        except IllegalActionError as error:
            raise InputError(f"at move {state.version + 1}, {error}") from None
        return state

    def verify(self) -> None:
        """Raise InputError unless the deal matches its hash and the moves give the result."""
        state = self.replay()
        if self.secret is not None or self.deal_hash is not None:
            self._verify_deal()
        table = Result.completed(state)
        if table.scores != self.result.scores:
            raise InputError(f"the moves score {table.scores}, not {self.result.scores}")
        if self.result.forfeited:
            winners = (0, 1, None) if self.result.reason is Reason.NO_SHOW else (0, 1)
            if state.terminal or self.result.winner not in winners:
                raise InputError("a forfeit needs an unfinished game and a winner")
        elif not state.terminal:
            raise InputError("the moves stop before the end of the game")
        elif table.winner != self.result.winner:
            raise InputError("the winner does not follow from the scores")

    def _verify_deal(self) -> None:
        try:
            secret = bytes.fromhex(self.secret or "")
        except ValueError:
            raise InputError("the secret is not hexadecimal") from None
        if deal_hash(self.rules, self.game_id, secret) != self.deal_hash:
            raise InputError("the secret, game id and rules do not give the published hash")
        if deal_from_secret(self.rules, secret).order != self.order:
            raise InputError("the cards are not the shuffle of the secret")


class _Versioned(msgspec.Struct):
    format: int
