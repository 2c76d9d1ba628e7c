"""Deals that anyone can check afterwards: a secret drives the shuffle, and a hash binds it."""

import hashlib
import secrets

import msgspec

from lost_cities_engine.game.rules import Rules
from lost_cities_engine.game.state import GameState

_KEY_BYTES = 16


def new_secret() -> bytes:
    return secrets.token_bytes(32)


def deal_from_secret(rules: Rules, secret: bytes) -> GameState:
    """Give each card, in sorted order, the next 16 bytes of SHAKE-256(secret); sort by those."""
    stream = hashlib.shake_256(secret).digest(_KEY_BYTES * rules.n_cards)
    keys = [stream[start : start + _KEY_BYTES] for start in range(0, len(stream), _KEY_BYTES)]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return GameState.from_order(rules, map(rules.cards.__getitem__, order), stall_rule=True)


def deal_hash(rules: Rules, game_id: str, secret: bytes) -> str:
    """What the referee publishes before the first move, as hex."""
    numbers = ",".join(map(str, msgspec.structs.astuple(rules)))
    text = f"lost-cities-deal-v1\n{secret.hex()}\n{numbers}\n{game_id}"
    return hashlib.sha256(text.encode()).hexdigest()
