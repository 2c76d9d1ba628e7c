"""Valid inputs, and ways to spoil them. All randomness comes from the `rng` that is passed in."""

import copy
import json

from lost_cities_engine import GameState, Rules
from lost_cities_engine.game.rules import LIMITS
from tests.support.rule_sets import LARGEST, NO_DECK

NUMBERS = [0, 1, -1, 2, 8, 9, 15, 16, 17, 41, 127, 128, 255, 256, 2**15, 2**31 - 1, -(2**31)]
_VALUES = [*NUMBERS, 2**32, 2**63, 2**64, 10**40, 0.5, 1e308, None, True, "", "1", [], {}, [[]]]
_PIECES = [b"\0", b"\xff", b"\xef\xbb\xbf", b"\\ud800", b"\r\n", b"1e999", b"9" * 5000, b"[" * 5000]


def any_rules(rng):
    """Each field is often at one of its limits."""
    if rng.random() < 0.3:
        return rng.choice([Rules(), LARGEST, NO_DECK])
    fields = {name: rng.choice([*ends, rng.randint(*ends)]) for name, ends in LIMITS.items()}
    cards = fields["n_colors"] * (fields["n_ranks"] + fields["n_handshakes"])
    if cards < 2:
        return any_rules(rng)
    return Rules(**fields | {"hand_size": min(fields["hand_size"], cards // 2)})


def play_on(rng, state, actions):
    """Uniform play fills no pile and no expedition, so some games lean one way."""
    lean = rng.choice([None, None, min, max, lambda legal: min(legal, key=lambda a: a % 2 == 0)])
    while actions and not state.terminal:
        legal = state.legal_actions()
        state.push(lean(legal) if lean and rng.random() < 0.9 else rng.choice(legal))
        actions -= 1
    return state


def any_state(rng, rules=None):
    state = GameState.deal(
        rules or any_rules(rng), rng.getrandbits(64), stall_rule=rng.randrange(2)
    )
    return play_on(rng, state, rng.randrange(rng.choice([4, 100, 1000])))


def any_text(rng):
    letters = rng.choice(["a", "\0\n", "é", "語", "\U0001f600", "aé語\U0001f600"])
    return "".join(rng.choices(letters, k=rng.choice([0, 1, 31, 32, 127, 128, 256, 4096, 20_000])))


def spoil_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3, 8])):
        at, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        match rng.randrange(9):
            case 0:
                data[at : at + 1] = rng.randbytes(1)
            case 1 if at < len(data):
                data[at] ^= 1 << rng.randrange(8)
            case 2 if max(at, other) < len(data):
                data[at], data[other] = data[other], data[at]
            case 3:
                del data[at:]
            case 4:
                del data[at : at + rng.randint(1, 4)]
            case 5:
                data[at:at] = data[other : other + rng.randint(1, 64)]
            case 6:
                data += rng.randbytes(rng.randint(1, 4))
            case 7:
                at = rng.choice([at, rng.randrange(36)])  # where headers keep their sizes
                data[at : at + 4] = rng.choice(NUMBERS).to_bytes(4, "little", signed=True)
            case 8:
                data[at:at] = rng.choice(_PIECES)
    return bytes(data)


def spoil_value(rng, value):
    """A copy of decoded JSON with one part changed."""
    if not (value and isinstance(value, list | dict)) or rng.random() < 0.05:
        if isinstance(value, int) and rng.random() < 0.5:
            return value + rng.choice([-1, 1])
        return rng.choice(_VALUES)
    value = copy.copy(value)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    elif isinstance(value, list) and rng.random() < 0.2:
        value.insert(rng.randint(0, len(value)), value.pop(key))
    else:
        value[key] = spoil_value(rng, value[key])
    return value


def spoil_json(rng, text):
    if rng.random() < 0.3:
        return spoil_bytes(rng, text.encode())
    value = json.loads(text)
    for _ in range(rng.choice([0, 1, 1, 2])):
        value = spoil_value(rng, value)
    return json.dumps(value).encode()
