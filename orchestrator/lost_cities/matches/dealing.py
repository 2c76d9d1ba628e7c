"""New games, ready to be stored, and the ids that the server gives out."""

import hashlib
import re
import secrets

from lost_cities.matches import rulings
from lost_cities.store import keys
from lost_cities.store.model import Game, Match, Seat
from lost_cities_engine import GameState, Rules
from lost_cities_engine.game.deal import deal_from_secret, deal_hash, new_secret

is_server_id = re.compile(r"lc-[0-9a-f]{16}(-[0-9]{1,9})?").fullmatch


def new_id() -> str:
    return f"lc-{secrets.token_hex(8)}"


def derived_id(*parts: object) -> str:
    """The same id on any server, so that making the same match twice makes it once."""
    return f"lc-{hashlib.sha256(repr(parts).encode()).hexdigest()[:16]}"


def refereed_game(
    key: bytes,
    session_id: str,
    game_id: str,
    seats: tuple[Seat, Seat],
    rules: Rules,
    seed: int | None,
) -> Game:
    if seed is not None:
        state = GameState.deal(rules, seed, stall_rule=True)
        return Game(key, session_id, state, id=game_id, seats=seats)
    secret = new_secret()
    game = Game(key, session_id, deal_from_secret(rules, secret), id=game_id, seats=seats)
    game.secret, game.deal_hash = secret, deal_hash(rules, game_id, secret)
    return game


def match_game(match: Match, index: int, players: tuple[Seat, Seat], now: int) -> Game:
    """`players` are the match's, with the versions that they have now."""
    game_id = f"{match.id}-{index}"
    seats = (players[1], players[0]) if index % 2 else players
    seed = None if match.seed is None else (match.seed + index) % 2**64
    game = refereed_game(keys.game(game_id), game_id, game_id, seats, match.rules, seed)
    game.listed, game.match_id, game.group = True, match.id, match.group
    game.clock, game.banks = match.clock, (match.clock.bank_ms, match.clock.bank_ms)
    game.time_left = match.clock.move_ms + match.clock.bank_ms
    rulings.start_clock(game, now)
    return game
