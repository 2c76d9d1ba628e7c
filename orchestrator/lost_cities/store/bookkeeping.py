"""What else changes in Redis, in the same atomic write, when a game starts or ends."""

from collections.abc import Mapping

import msgspec

from lost_cities.store import keys
from lost_cities.store.model import Game, Match, Outcome, Seat

Command = list[str]
Guard = list[str | int]  # the least and the most that a command may return, then the command

_FOREVER = 2**53


def place_holders(seats: tuple[Seat, Seat]) -> list[str]:
    """Whose number of games at once a match game counts against."""
    return [seat.name for seat in seats if not seat.built_in] or [keys.BUILT_IN_POOL]


def on_start(
    game: Game, match: Match, index: int, places: Mapping[str, int]
) -> tuple[list[Guard], list[Command]]:
    guards: list[Guard] = [
        [index, index, "HGET", keys.STARTED, match.id],
        [0, _FOREVER, "ZSCORE", keys.OPEN_MATCHES, match.id],
    ]
    commands = [["HINCRBY", keys.STARTED, match.id, "1"]]
    if index + 1 == match.games:
        commands.append(["ZREM", keys.OPEN_MATCHES, match.id])
    if game.result is not None:
        return guards, commands + on_end(game, now=None)
    for name in place_holders(match.players):
        guards.append([0, places[name] - 1, "SCARD", keys.live_games(name)])
        commands.append(["SADD", keys.live_games(name), game.id])
    return guards, commands


def on_note(game_id: str, version: int, note: str) -> Command:
    return ["HSET", keys.notes(game_id, version // 2 % 2), str(version), note]


def on_end(game: Game, now: int | None) -> list[Command]:
    """`now` is None for a game that was never played."""
    assert game.seats is not None and game.result is not None
    if not game.listed:
        return []
    result = game.result
    outcome = Outcome(
        game.id, game.match_id, game.group, game.seats, result.winner, result.reason, result.scores
    )
    commands = [["XADD", keys.OUTCOMES, "*", "o", msgspec.json.encode(outcome).decode()]]
    for name in {seat.name for seat in game.seats}:
        commands.append(["RPUSH", keys.played_games(name), game.id])
    if not game.match_id:
        kept = keys.game(game.id).decode()
        return [*commands, ["COPY", game.key.decode(), kept], ["PERSIST", kept]]
    commands.append(["HINCRBY", keys.FINISHED, game.match_id, "1"])
    if now is not None:
        commands.append(["ZREM", keys.DEADLINES, game.key.decode()])
        for name in place_holders(game.seats):
            commands.append(["SREM", keys.live_games(name), game.id])
            # A bot that was busy playing has not been absent, whatever its connection did.
            commands.append(["ZADD", keys.ONLINE, "XX", "GT", str(now), name])
    return commands
